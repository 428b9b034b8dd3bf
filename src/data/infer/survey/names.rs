//! What a column's name suggests. A name alone decides nothing: its values must agree.

/// Things that a table has many rows of, or numbers one by one.
const SUBJECTS: &str = "account animal case chick client customer donor firm individual member mouse mrn participant pat \
    patient person pid pt rat record respondent sample seqn sid speaker specimen subj subject user";
/// Last words that make a name that of a number given out in turn.
const NUMBERS: &str = "# code idx index key no nr num number obs observation row rowname rownames seq serial";
const MEASUREMENTS: &str = "age area concentration days depth distance dosage dose duration height income length \
    level months pressure price quantity rank score size speed temp temperature weeks weight width years";
const TIMES: &str =
    "date datetime day hour minute month period quarter step t time timestamp visit wave week year yr";
const DURATIONS: &str = "day days duration followup month months os pfs survival t tenure week weeks years";
const STATUSES: &str = "arrest cens censor censored churn churned dead death delta died event fail failed failure \
    fustat recurrence relapse status";

/// A name as lower-case words.
pub(super) struct Name(Vec<String>);

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

impl Name {
    /// Splits `PatientID`, `patient_id` and `patientid` alike.
    pub fn new(name: &str) -> Self {
        let (mut spaced, mut previous) = (String::new(), ' ');
        for character in name.chars() {
            if previous.is_lowercase() && character.is_uppercase() {
                spaced.push(' ');
            }
            spaced.extend(character.to_lowercase());
            previous = character;
        }
        let split = |word: &str| {
            let halves = ["id", "no", "nr", "num", "number"].into_iter().find_map(|ending| {
                let stem = word.strip_suffix(ending)?;
                (is_among(stem, SUBJECTS) || is_among(stem, NUMBERS))
                    .then(|| vec![stem.into(), ending.into()])
            });
            halves.unwrap_or_else(|| vec![word.to_owned()])
        };
        let words = spaced.split(|c: char| !c.is_alphanumeric() && c != '#').filter(|word| !word.is_empty());
        Self(words.flat_map(split).collect())
    }

    fn ends_in(&self, words: &str) -> bool {
        self.0.last().is_some_and(|last| is_among(last, words))
    }

    /// Such as `store_id`.
    pub fn says_id(&self) -> bool {
        self.ends_in("id uuid guid") || self.0.first().is_some_and(|first| first == "id")
    }

    /// That, or such as `zip`.
    pub fn says_code(&self) -> bool {
        self.says_id() || self.ends_in("code fips postcode zip zipcode")
    }

    /// Such as `id`, `patient` or `subject_no`.
    pub fn says_subject(&self) -> bool {
        let mut others = self.0.iter().filter(|word| *word != "id" && !is_among(word, NUMBERS)).peekable();
        if others.peek().is_none() { self.says_id() } else { others.all(|word| is_among(word, SUBJECTS)) }
    }

    /// Such as `nr` or `key`.
    pub fn is_bare_number(&self) -> bool {
        self.0.len() == 1 && self.ends_in(NUMBERS)
    }

    /// Any of those, or such as `invoice_number`.
    pub fn says_number(&self) -> bool {
        self.says_id() || self.says_subject() || (self.ends_in(NUMBERS) && !self.says_measurement())
    }

    pub fn says_measurement(&self) -> bool {
        self.0 == ["x"] || self.says_time() || self.0.iter().any(|word| is_among(word, MEASUREMENTS))
    }

    /// Such as `futime` or `days_to_relapse`.
    pub fn says_duration(&self) -> bool {
        self.0.iter().any(|word| is_among(word, DURATIONS) || word.ends_with("time"))
    }

    /// Such as `status` or `died`.
    pub fn says_status(&self) -> bool {
        self.0.iter().any(|word| is_among(word, STATUSES))
    }

    pub fn says_time(&self) -> bool {
        self.ends_in(TIMES)
    }
}
