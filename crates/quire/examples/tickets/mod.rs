//! The demo corpus, for the examples that train.

/// Each ticket's text, and the queue that it belongs in.
pub fn read() -> Result<(Vec<String>, Vec<String>), csv::Error> {
    #[derive(serde::Deserialize)]
    struct Ticket {
        body: String,
        queue: String,
    }
    let file = include_bytes!("../../../../data/demo/tickets.csv");
    csv::Reader::from_reader(&file[..])
        .deserialize()
        .map(|ticket| ticket.map(|Ticket { body, queue }| (body, queue)))
        .collect()
}
