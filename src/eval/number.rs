//! Numbers, kept as the shortest decimal that the engines would print.

use std::cmp::Ordering;

use compact_str::CompactString;

/// The engines' 512 bits hold this many digits exactly.
const MAX_DIGITS: usize = 150;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Number(CompactString);

impl Number {
    /// A decimal in any spelling that the engines take, such as `07`, `+1`, `.5` or `1e3`.
    pub fn parse(written: &str) -> Option<Number> {
        if let Ok(plain) = written.parse::<u32>() {
            return Some(Number::from(i64::from(plain)));
        }
        let unsigned = written.strip_prefix(['-', '+']).unwrap_or(written);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let (digits, exponent) = (format!("{whole}{fraction}"), exponent.parse::<i16>().ok()?);
        let length = digits.len() + usize::from(exponent.unsigned_abs());
        if digits.is_empty() || length > MAX_DIGITS || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let zeros = "0".repeat(exponent.unsigned_abs().into());
        let padded = format!("{zeros}{digits}{zeros}");
        let (whole, fraction) = padded.split_at((zeros.len() + whole.len()).checked_add_signed(exponent.into())?);
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let sign = if written.starts_with('-') { "-" } else { "" };
        let point = if fraction.is_empty() { "" } else { "." };
        Some(Number(format!("{sign}{whole:0>1}{point}{fraction}").into())).filter(|number| number.0 != "-0")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Only whole numbers are computed with, since the engines' fractions are binary.
    pub fn as_integer(&self) -> Option<i64> {
        self.0.parse().ok()
    }

    pub fn compare(&self, other: &Number) -> Ordering {
        fn magnitude(number: &Number) -> (usize, &str) {
            let digits = number.0.trim_start_matches('-');
            (digits.find('.').unwrap_or(digits.len()), digits)
        }
        match (self.0.starts_with('-'), other.0.starts_with('-')) {
            (false, false) => magnitude(self).cmp(&magnitude(other)),
            (true, true) => magnitude(other).cmp(&magnitude(self)),
            (is_negative, _) => {
                if is_negative {
                    Ordering::Less
                } else {
                    Ordering::Greater
                }
            }
        }
    }
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Number(compact_str::ToCompactString::to_compact_string(&integer))
    }
}

#[test]
fn every_spelling_comes_to_the_shortest() {
    for (written, shortest) in
        [("07", "7"), ("+1", "1"), ("-.5", "-0.5"), ("5.", "5"), ("0", "0"), ("1.50e+3", "1500"), ("25e-3", "0.025")]
    {
        assert_eq!(Number::parse(written).as_ref().map(Number::as_str), Some(shortest));
    }
    for written in ["", " 1", "inf", "NaN", "0x10", "1e", "--1", "\"1\"", "1e999"] {
        assert_eq!(Number::parse(written), None, "{written}");
    }
}
