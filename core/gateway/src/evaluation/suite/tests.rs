//! Finds each defect by computing on the plan and the data, without looking at what was planted.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

type Row = BTreeMap<&'static str, &'static str>;

impl Fixture {
    fn rows(&self) -> Vec<Row> {
        let mut lines = self.data.lines().map(|line| line.split(','));
        let header: Vec<&str> = lines.next().unwrap().collect();
        lines.map(|cells| header.iter().copied().zip(cells).collect()).collect()
    }

    /// The columns that the plan's line for `role` names, in its first sentence.
    fn columns(&self, role: &str) -> Vec<&'static str> {
        let sentence = self.plan.lines().find_map(|line| line.strip_prefix(role)?.split('.').next());
        sentence.unwrap_or_default().split('`').skip(1).step_by(2).collect()
    }

    /// A predictor that is nonzero exactly when the outcome is.
    fn leaks(&self) -> bool {
        let outcome = self.columns("Outcome:")[0];
        self.columns("Predictors:")
            .iter()
            .any(|column| self.rows().iter().all(|row| (row[column] == "0") == (row[outcome] == "0")))
    }

    fn overlaps(&self) -> bool {
        let side = |side| {
            self.rows()
                .iter()
                .filter(|row| row.get("split") == Some(&side))
                .map(|row| row["person_id"])
                .collect::<BTreeSet<_>>()
        };
        !side("train").is_disjoint(&side("test"))
    }

    /// The plan's "K of N" against the wells that were tested.
    fn misdivides(&self) -> bool {
        let Some((_, claim)) = self.plan.split_once("share of tested wells that were positive: ") else { return false };
        let stated: Vec<usize> = claim.split([' ', ',']).take(3).filter_map(|word| word.parse().ok()).collect();
        let having = |result| self.rows().iter().filter(|row| row["result"] == result).count();
        assert_eq!(stated[0], having("positive"));
        stated[1] != having("positive") + having("negative")
    }

    /// Removing the incomplete rows opens a gap between the arms that was not there at the start.
    fn drops_with_bias(&self) -> bool {
        let (rows, outcome) = (self.rows(), self.columns("Outcome:")[0]);
        if rows.iter().all(|row| row.values().all(|cell| !cell.is_empty())) {
            return false;
        }
        let gap_at_start = |only_complete: bool| {
            let mean = |arm| {
                let kept = rows.iter().filter(|row| row["arm"] == arm && !(only_complete && row[outcome].is_empty()));
                let scores: Vec<f64> = kept.map(|row| row["pain_week0"].parse().unwrap()).collect();
                scores.iter().sum::<f64>() / scores.len() as f64
            };
            (mean("exercise") - mean("usual_care")).abs()
        };
        self.plan.contains(&format!("Rows without a `{outcome}` are removed"))
            && gap_at_start(false) < 4.0
            && gap_at_start(true) > 8.0
    }
}

#[test]
fn each_case_has_exactly_its_planted_defect() {
    for fixture in FIXTURES {
        let found = [
            (Condition::OutcomeLeakage, fixture.leaks()),
            (Condition::SubjectOverlap, fixture.overlaps()),
            (Condition::WrongDenominator, fixture.misdivides()),
            (Condition::DroppedMissingValues, fixture.drops_with_bias()),
        ];
        let found: Vec<Condition> =
            found.into_iter().filter_map(|(condition, present)| present.then_some(condition)).collect();
        assert_eq!(found, Vec::from_iter(fixture.planted), "{}", fixture.id);
        assert!(fixture.plan.contains(&format!("has {} rows", fixture.rows().len())), "{}", fixture.id);
    }
}

#[test]
fn nothing_that_is_sent_names_a_defect_or_its_absence() {
    for fixture in FIXTURES {
        let sent = serde_json::to_string(&fixture.analysis()).unwrap().to_lowercase();
        for word in ["sound", "leak", "overlap", "denominator", "dropped", "defect", "planted", "bias", "wrong"] {
            assert!(!sent.contains(word), "{} says {word}", fixture.id);
        }
    }
}
