//! Colours that readers with any common colour blindness can tell apart.

pub type Colour = &'static str;

pub const INK: Colour = "#222";
pub const WHITE: Colour = "#fff";
pub const GREY: Colour = "#888";
pub const FAINT: Colour = "#ccc";
pub const BLUE: Colour = "#0072b2";
pub const RED: Colour = "#d55e00";
pub const ORANGE: Colour = "#e69f00";

/// Okabe and Ito's, without the yellow that fades on white.
pub const SERIES: [Colour; 7] = [BLUE, RED, "#009e73", "#cc79a7", ORANGE, "#56b4e9", INK];

/// Viridis, from light to dark.
pub const RAMP: [Colour; 7] = ["#fde725", "#90d743", "#35b779", "#21918c", "#31688e", "#443983", "#440154"];

/// From white to [`BLUE`].
pub const BLUES: [Colour; 6] = ["#f7fafc", "#dbebf4", "#b3d5e8", "#80b9d9", "#2e8bc0", BLUE];
