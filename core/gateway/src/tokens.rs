//! Guessing at token counts. Each model splits text its own way, so the gateway only bounds them.

/// What a chat template adds around two messages.
const TEMPLATE: u64 = 40;

/// Errs high for prose, code and tables: some models give every digit and mark a token of its own.
pub fn at_most(texts: [&str; 2]) -> u64 {
    let twelfths = |c: char| match c {
        'a'..='z' | 'A'..='Z' => 4,
        ' ' => 1,
        c if c.is_ascii() => 12,
        c => 6 * c.len_utf8() as u64,
    };
    TEMPLATE + texts.iter().flat_map(|text| text.chars()).map(twelfths).sum::<u64>() / 12
}

/// Whether a provider that counted `reported` tokens can't have read all of the texts. Nearly every
/// word is at least a token, and no provider cuts a prompt that is short.
pub fn is_implausibly_low(reported: u64, texts: [&str; 2]) -> bool {
    let words = texts.iter().flat_map(|text| text.split_whitespace()).count() as u64;
    words > 1_000 && reported < words * 9 / 10
}
