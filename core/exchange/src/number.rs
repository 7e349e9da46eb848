//! Numbers as spreadsheets write them in different countries.

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl Notation {
    pub const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    pub fn parse(self, cell: &str) -> Option<f64> {
        let (decimal, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (sign, digits) =
            cell.strip_prefix(['-', '−']).map_or((1.0, cell.trim_start_matches('+')), |rest| (-1.0, rest));
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == decimal) {
            return None;
        }
        let is_separator = |c: char| c == grouping || [' ', '\u{a0}', '\u{202f}', '\'', '’'].contains(&c);
        if !digits.contains(|c: char| is_separator(c) || c == ',') {
            return digits.parse().ok().filter(|number: &f64| number.is_finite()).map(|number| sign * number);
        }
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, "0"));
        let groups: Vec<&str> = whole.split(is_separator).collect();
        let is_well_grouped = matches!(groups[0].len(), 1..=3)
            && !whole.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let plain = (groups.len() == 1 || is_well_grouped).then(|| format!("{}.{fraction}", groups.concat()))?;
        plain.parse().ok().filter(|number: &f64| number.is_finite()).map(|number| sign * number)
    }
}

/// To six significant digits, without trailing zeros. Whole numbers are exact.
pub fn shown(number: f64) -> String {
    let rounded = if number.fract() == 0.0 { number } else { format!("{number:.5e}").parse().unwrap_or(number) };
    // Adding zero turns -0 into 0.
    (rounded + 0.0).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_notation_reads_only_its_own_numbers() {
        for (cell, point, comma) in [
            ("12", Some(12.0), Some(12.0)),
            ("-1.5e3", Some(-1500.0), None),
            ("39,1", None, Some(39.1)),
            ("0,125", None, Some(0.125)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("1.234,5", None, Some(1234.5)),
            ("1 234", Some(1234.0), Some(1234.0)),
            ("1.2.3", None, None),
            ("inf", None, None),
        ] {
            assert_eq!(Notation::BOTH.map(|notation| notation.parse(cell)), [point, comma], "{cell}");
        }
    }
}
