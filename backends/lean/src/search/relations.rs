//! Linear equations with small coefficients that columns of samples satisfy.

const PRIME: i128 = (1 << 61) - 1;
const MAX_COEFFICIENT: i128 = 1 << 40;

fn inverse(value: i128) -> i128 {
    (0..61)
        .rev()
        .fold(1, |power, bit| power * power % PRIME * if (PRIME - 2) >> bit & 1 == 1 { value } else { 1 } % PRIME)
}

/// For each column from `first` on that the earlier ones determine: factors and columns whose products sum to zero.
///
/// Elimination is modulo a prime, so that nothing overflows. A relation is only a guess in any case.
pub fn linear_relations(columns: &[&[i128]], first: usize) -> Vec<Vec<(i64, usize)>> {
    // Each independent column, reduced, is followed by the combination that gives it, and has 1 at its pivot.
    let mut basis: Vec<(usize, Vec<i128>)> = Vec::new();
    let mut relations = Vec::new();
    for (at, column) in columns.iter().enumerate() {
        let unit = (0..columns.len()).map(|other| i128::from(other == at));
        let mut reduced: Vec<_> = column.iter().map(|value| value.rem_euclid(PRIME)).chain(unit).collect();
        for (pivot, known) in &basis {
            let factor = reduced[*pivot];
            reduced.iter_mut().zip(known).for_each(|(own, known)| *own = (*own - factor * known).rem_euclid(PRIME));
        }
        let (rest, combination) = reduced.split_at(column.len());
        if let Some(pivot) = rest.iter().position(|&value| value != 0) {
            let scale = inverse(rest[pivot]);
            basis.push((pivot, reduced.iter().map(|value| value * scale % PRIME).collect()));
        } else if at >= first {
            relations.extend((1..=100).find_map(|scale| small(combination, scale)));
        }
    }
    relations
}

fn small(combination: &[i128], scale: i128) -> Option<Vec<(i64, usize)>> {
    let signed = combination.iter().map(|value| (value * scale + PRIME / 2) % PRIME - PRIME / 2);
    let used = signed.enumerate().filter(|(_, factor)| *factor != 0);
    used.map(|(at, factor)| (factor.abs() < MAX_COEFFICIENT).then_some((factor as i64, at))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_relation_with_a_fractional_coefficient() {
        let (a, b, c, unrelated) = ([1, 5, -2, 7], [3, 1, 4, 1], [0, 7, -5, 10], [1, 0, 0, 9]);
        assert_eq!(linear_relations(&[&a, &b, &c, &unrelated], 0), [[(-3, 0), (1, 1), (2, 2)]]);
    }
}
