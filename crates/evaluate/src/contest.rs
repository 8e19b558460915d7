//! The tables that answer the same rows, with what is found in those rows' texts.

use tables::Result;

use crate::Scored;
use crate::audit::Audit;
use crate::documents::Documents;
use crate::markers::Markers;

pub(crate) struct Contest<'a> {
    /// The best first.
    pub entrants: Vec<&'a Scored>,
    /// Those of the best entrant.
    pub documents: Documents,
    pub markers: Markers,
    /// Nothing for pairs, or without text.
    pub audit: Option<Audit>,
}

impl<'a> Contest<'a> {
    pub fn new(entrants: Vec<&'a Scored>) -> Result<Self> {
        let predictions = &entrants[0].predictions;
        let documents = Documents::load(predictions)?;
        let (mut markers, mut audit, all) = (Markers::default(), None, documents.all());
        if predictions.pairs.is_none() && !all.is_empty() {
            markers = Markers::find(predictions, &all);
            audit = Some(Audit::new(predictions, &all, &markers));
        }
        Ok(Self { entrants, documents, markers, audit })
    }

    pub fn best(&self) -> &'a Scored {
        self.entrants[0]
    }

    /// How many scored rows have a near copy in train, and each entrant's leading score on the others.
    pub fn without_near_copies(&self) -> Option<(usize, Vec<f64>)> {
        let (copied, members) = (&self.audit.as_ref()?.copied_rows, &self.best().headline().1.members);
        let score = |entrant: &&Scored| {
            let rows =
                entrant.headline().1.members.iter().zip(members).filter(|(_, row)| !copied.contains(row));
            entrant.predictions.lead(&Vec::from_iter(rows.map(|(&own, _)| own))).value
        };
        let count = members.iter().filter(|row| copied.contains(row)).count();
        (count > 0).then(|| (count, self.entrants.iter().map(score).collect()))
    }
}
