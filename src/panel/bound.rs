//! What a handful of trials can prove.

/// The chance that the true rate is above the bound.
const DOUBT: f64 = 0.05;

/// The highest miss rate under which so few `misses` in `trials` would be no surprise: the exact
/// one-sided 95% bound of Clopper and Pearson. `None` without trials.
pub fn miss_rate(misses: usize, trials: usize) -> Option<f64> {
    if trials == 0 {
        return None;
    }
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let rate = f64::midpoint(low, high);
        if chance_of_at_most(misses, trials, rate) > DOUBT {
            low = rate;
        } else {
            high = rate;
        }
    }
    Some(high)
}

/// The binomial distribution's lower tail. Terms are built as logarithms, which do not underflow.
fn chance_of_at_most(misses: usize, trials: usize, rate: f64) -> f64 {
    let mut term = trials as f64 * (1.0 - rate).ln();
    let mut sum = term.exp();
    for count in 0..misses {
        term += ((trials - count) as f64 / (count + 1) as f64 * rate / (1.0 - rate)).ln();
        sum += term.exp();
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_match_the_textbook() {
        let percent = |misses, trials| miss_rate(misses, trials).map(|rate| (rate * 100.0).round());
        assert_eq!(
            [15, 29, 59].map(|trials| percent(0, trials)),
            [Some(18.0), Some(10.0), Some(5.0)]
        );
        assert_eq!([percent(1, 15), percent(3, 3), percent(0, 0)], [Some(28.0), Some(100.0), None]);
        assert_eq!(percent(5000, 10_000), Some(51.0));
    }
}
