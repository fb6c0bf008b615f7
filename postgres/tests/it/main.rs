//! Connections to a real server.

use twinrun_postgres::{Error, Scratch, Server, Sql};

fn url() -> String {
    std::env::var("TWINRUN_POSTGRES").expect("run this test under scripts/with-postgres")
}

fn is_encrypted(host: &str, options: &str) -> Result<bool, Error> {
    let url = url().replace("sslmode=disable", options).replace("127.0.0.1", host);
    let mut connection = url.parse::<Server>()?.connect()?;
    Ok(connection.query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", &[])?[0].get(0))
}

#[test]
fn no_text_shows_the_password() {
    for url in [
        "postgres://ann:hunter2@localhost:1/shop?sslmode=require",
        "postgres://ann:hun?ter2@localhost:1/shop?sslmode=require",
        "postgres://ann@localhost:1/shop?password=hunter2&sslmode=require",
    ] {
        let server: Server = url.parse().unwrap();
        assert_eq!(format!("{server:?}"), "postgres://ann@localhost:1/shop?sslmode=require");
    }
    for url in [
        "postgres://ann:x@hunter2@localhost/shop",
        "postgres://ann:hunter2/shop",
        "postgres://localhost/shop?hunter2",
        "postgres://localhost/shop?sslmode=hunter2",
        "postgres://localhost/shop?password=hunter2@x",
        "postgres://localhost:1/shop?password=x@hunter2",
        "postgres://localhost:1/shop?user=ann@corp&password=hunter2",
        "mysql://ann:hunter2@localhost/shop",
    ] {
        assert!(!url.parse::<Server>().unwrap_err().to_string().contains("hunter2"), "{url}");
    }
}

#[test]
fn a_printed_url_is_the_one_that_was_read() {
    for url in ["postgres://ann%40corp@[::1]:1/a%2Fb%20c", "postgres://ann@%2Frun%2Fpg:1/my_shop"] {
        assert_eq!(url.parse::<Server>().unwrap().to_string(), url);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn never_and_always_are_times_that_the_server_takes() {
    let mut sql = url().parse::<Server>().unwrap().connect().unwrap();
    let ends = [i64::MIN, i64::MAX].map(twinrun_postgres::to_timestamp);
    let query = "SELECT $1::timestamptz < '0001-01-01' AND $2::timestamptz > '9999-01-01'";
    assert!(sql.query(query, &[&ends[0], &ends[1]]).unwrap()[0].get::<_, bool>(0));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_key_too_long_for_its_index_is_the_datas_fault() {
    let mut sql = url().parse::<Server>().unwrap().connect().unwrap();
    let script = "CREATE TEMPORARY TABLE keyed (id text PRIMARY KEY);
        INSERT INTO keyed SELECT string_agg(md5(n::text), '') FROM generate_series(1, 200) AS n";
    let error = sql.script(script).unwrap_err();
    assert!(error.code() == "54000" && error.is_caused_by_data(), "{error}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_sslmode_verifies_what_it_promises() {
    let roots = format!("sslrootcert={}", std::env::var("TWINRUN_POSTGRES_CA").unwrap());
    assert_eq!(is_encrypted("127.0.0.1", "sslmode=disable"), Ok(false));
    assert_eq!(is_encrypted("127.0.0.1", "sslmode=prefer"), Ok(true));
    assert_eq!(is_encrypted("127.0.0.1", "sslmode=require"), Ok(true));
    assert_eq!(is_encrypted("127.0.0.1", &format!("sslmode=verify-ca&{roots}")), Ok(true));
    assert_eq!(is_encrypted("localhost", &format!("sslmode=verify-full&{roots}")), Ok(true));

    let wrong_name = is_encrypted("127.0.0.1", &format!("sslmode=verify-full&{roots}"));
    assert!(wrong_name.unwrap_err().to_string().contains("not valid for name"));
    let unknown_issuer = is_encrypted("localhost", "sslmode=verify-full");
    assert!(unknown_issuer.unwrap_err().to_string().contains("invalid peer certificate"));
    assert_eq!(is_encrypted("127.0.0.1", "ssl=true&ssl_min_protocol_version=TLSv1.3"), Ok(true));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_scratch_database_goes_even_while_in_use() {
    let server: Server = url().parse().unwrap();
    let scratch = Scratch::create(&server).unwrap();
    let name = scratch.name().to_owned();
    let mut inside = scratch.server().connect().unwrap();
    inside.script("BEGIN; CREATE TABLE public.job_state ()").unwrap();
    drop(scratch);

    let listed = "SELECT FROM pg_database WHERE datname = $1";
    assert!(server.connect().unwrap().query(listed, &[&name]).unwrap().is_empty());
    assert!(inside.script("COMMIT").unwrap_err().is_disconnected());
}
