//! Numbers as spreadsheets write them: `1,234.50`, `1.234,50`, `1 234`, `$12`, `(3)`, `007`.

const GROUP_SPACES: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// The decimal mark of a cell that can be read with only one.
pub fn mark_shown_by(cell: &str) -> Option<DecimalMark> {
    let bare = Bare::new(cell)?;
    match (
        bare.with_mark(DecimalMark::Point),
        bare.with_mark(DecimalMark::Comma),
    ) {
        (Some(_), None) => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// The JSON literals that `cell` may mean: none, one, or two if it is ambiguous.
/// `mark` is what the rest of its column uses, and `is_whole` says that only an integer will do.
pub fn read(cell: &str, mark: Option<DecimalMark>, is_whole: bool) -> Vec<String> {
    let Some(bare) = Bare::new(cell) else {
        return Vec::new();
    };
    let (with_point, with_comma) = (
        bare.with_mark(DecimalMark::Point),
        bare.with_mark(DecimalMark::Comma),
    );
    let mut literals = match (with_point, with_comma, mark) {
        (Some(point), Some(comma), _) if point == comma => vec![point],
        (Some(point), Some(_), Some(DecimalMark::Point)) => vec![point],
        (Some(_), Some(comma), Some(DecimalMark::Comma)) => vec![comma],
        // Exactly three digits follow its only separator.
        (Some(point), Some(comma), None) => match (bare.digits.contains(','), is_whole) {
            (true, true) => vec![point],
            (false, true) if !point.ends_with(".000") => vec![comma],
            // This is how JSON itself writes a number.
            (false, false) => vec![point],
            _ => vec![point, comma],
        },
        (point, comma, _) => point.into_iter().chain(comma).collect(),
    };
    if bare.is_percent
        && let Some(literal) = literals.first().cloned()
    {
        let share = format!("{literal}e-2")
            .parse::<f64>()
            .unwrap_or(f64::NAN)
            .to_string();
        literals = if is_whole {
            vec![literal]
        } else {
            vec![literal, share]
        };
    }
    literals
}

/// A cell without its sign, currency and exponent.
struct Bare<'a> {
    is_negative: bool,
    is_percent: bool,
    digits: &'a str,
    exponent: Option<i32>,
}

impl<'a> Bare<'a> {
    fn new(cell: &'a str) -> Option<Self> {
        let trim = |text: &'a str| {
            text.trim_matches(|c: char| c.is_whitespace() || CURRENCIES.contains(&c))
        };
        let cell = trim(cell);
        // Accountants put a negative amount in brackets.
        let bracketed = cell
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'));
        let negative = bracketed
            .or(cell.strip_prefix(['-', '−']))
            .or(cell.strip_suffix('-'));
        let unsigned = trim(negative.or(cell.strip_prefix('+')).unwrap_or(cell));
        let percent = unsigned.strip_suffix('%').map(str::trim_end);
        let number = percent.unwrap_or(unsigned);
        let (digits, exponent) = match number.split_once(['e', 'E']) {
            Some((digits, exponent)) => (digits, Some(exponent.parse().ok()?)),
            None => (number, None),
        };
        Some(Self {
            is_negative: negative.is_some(),
            is_percent: percent.is_some(),
            digits,
            exponent,
        })
    }

    fn with_mark(&self, mark: DecimalMark) -> Option<String> {
        let (decimal, group) = match mark {
            DecimalMark::Point => ('.', ','),
            DecimalMark::Comma => (',', '.'),
        };
        let (whole, fraction) = self.digits.split_once(decimal).unwrap_or((self.digits, ""));
        let groups: Vec<&str> = whole
            .split(|c| c == group || GROUP_SPACES.contains(&c))
            .collect();
        let are_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let is_well_grouped = match groups.as_slice() {
            [only] => !only.is_empty() || !fraction.is_empty(),
            // In India the middle groups have two digits.
            [first, middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && last.len() == 3
                    && middle.iter().all(|group| (2..=3).contains(&group.len()))
                    && self.exponent.is_none()
            }
            [] => false,
        };
        if !is_well_grouped
            || !are_digits(fraction)
            || !groups.iter().all(|group| are_digits(group))
        {
            return None;
        }
        let mut literal = String::from(if self.is_negative { "-" } else { "" });
        literal += match groups.concat().trim_start_matches('0') {
            "" => "0",
            whole => whole,
        };
        if !fraction.is_empty() {
            literal += &format!(".{fraction}");
        }
        if let Some(exponent) = self.exponent {
            literal += &format!("e{exponent}");
        }
        Some(literal)
    }
}
