//! Money, percentages and totals, as spreadsheets have them.

use super::*;

#[test]
fn money_and_percentages_are_numbers() {
    let expected = identity("t.csv", "x,r,y\n7975,0.133,1\n-1200.5,0.087,2\n0,-0.02,4\n", Y);
    for text in [
        "x,r,y\n\"$7,975\",13.3%,1\n\"($1,200.50)\",8.7%,2\n$ -,-2%,4\n",
        "x;r;y\n7.975 €;13,3 %;1\n-1.200,50 €;8,7 %;2\n0;-2 %;4\n",
        "x\tr\ty\n£7,975\t13.3%\t£1\n-£1,200.5\t0.087\t£2\n£0\t(2.0%)\t£4\n",
    ] {
        assert_eq!(identity("t.csv", text, Y), expected, "{text}");
    }
    let thousands = fixture_text("shops.csv").replace(",0.1", "000,0.1");
    assert_eq!(identity("t.xlsx", fixture("shown.xlsx"), Y), identity("t.csv", thousands, Y));
}

#[test]
fn amounts_that_cannot_be_compared_are_refused() {
    plan("t.csv", "x,y\n$1,1\n€2,2\n$3,4\n", Y).expect(2, &["line 3, column `x`: `€2`", "one unit"]);
    plan("t.csv", "x,y\n5%,1\n7,2\n3%,4\n", Y).expect(2, &["`5%`", "one unit"]);
    plan("t.csv", "x;y\n1.234 €;1\n", Y).expect(2, &["`1.234 €`", "decimal"]);
    plan("t.csv", "x,y\n$1,1\n$2,2\nfree,4\n", Y).expect(2, &["line 4, column `x`: `free`"]);
}

const BODY: &str = "shop,x,y\na,1,2.5\nb,4,3\nc,2,8\nd,7,1.5\ne,3,6\nf,5,4\n";

#[test]
fn totals_are_left_out_with_a_warning() {
    let keys = format!("{Y}drop = ['shop']");
    let expected = identity("t.csv", BODY, &keys);
    for text in [
        format!("{BODY}Total,22,25\n"),
        format!("{BODY}\n\"GRAND TOTAL:\",,$25.00\n"),
        format!("{BODY}Total,22,25\nAverage,3.667,4.167\n"),
        format!("{BODY},22,25\n"),
        BODY.replace("\na,", "\nTotal,22,25\na,"),
        BODY.replace("\nd,", "\nEast Total,7,13.5\nd,") + "West Total,15,11.5\nGrand Total,22,25\n",
    ] {
        assert_eq!(identity("t.csv", &text, &keys), expected, "{text}");
    }
    let project = Project::with_data(format!("{BODY}Total,22,25\n"));
    project.attempt(&format!("{BASELINE}{DATA}drop = ['shop']")).expect(0, &["line 8 sums up other rows"]);
    plan("t.csv", format!("{BODY}Total,30,40\n"), &keys).expect(2, &["line 8", "labelled as a total"]);
}

#[test]
fn a_category_called_total_keeps_its_rows() {
    let claims =
        lines("loss,x,y", 30, |i| format!("{},{},{}", ["Minor", "Average", "Total"][i % 3], i % 4, i % 7));
    assert_eq!(identity("t.csv", claims, Y).1, 30);
    assert_eq!(
        identity("t.csv", "x,loss,y\n1,Total,5\n2,Minor,3\n9,Total,4\n", &format!("{Y}drop = ['loss']")).1,
        3
    );
    assert_eq!(identity("t.csv", format!("{BODY}Total Recall,9,9\n"), &format!("{Y}drop = ['shop']")).1, 7);
}

#[test]
fn a_lone_sum_and_a_foot_of_statistics_are_not_data() {
    let body = lines("name,x,y", 8, |i| format!("{},{},{}", ["a", "b"][i % 2], i % 4, i + 1));
    for foot in [",,36\n", "Mean,1.5,4.5\nSD,1.195,2.449\n", "Max,3,8\nTotal,12,36\n"] {
        assert_eq!(identity("t.csv", format!("{body}{foot}"), Y), identity("t.csv", &body, Y), "{foot}");
    }
    assert_eq!(identity("t.csv", format!("{body}Max,3,8\n"), Y).1, 9);
}
