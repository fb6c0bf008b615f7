//! The library on a real server. Its races and crashes are searched by `twinrun projection check`.

mod engine_feed;
mod jobs;
mod reader;
mod subscription;

use twinrun_postgres::{Connection, Scratch};

fn database() -> (Scratch, Connection) {
    let url = std::env::var("TWINRUN_POSTGRES").expect("run this test under scripts/with-postgres");
    let scratch = Scratch::create(&url.parse().unwrap()).unwrap();
    let mut sql = scratch.server().connect().unwrap();
    sql.script(twinrun_projections::SCHEMA).unwrap();
    (scratch, sql)
}
