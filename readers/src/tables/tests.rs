use super::*;

/// The header, then each row, with text in quotes.
fn shown(bytes: &[u8], options: &Options) -> Result<String, TableError> {
    let table = read(bytes, options)?;
    let cell = |value: Value| match value {
        Value::Text(text) => format!("{text:?}"),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::BigInteger(digits) => digits,
        other => panic!("{other:?}"),
    };
    let mut lines = vec![table.columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(" ")];
    lines.extend((0..table.row_count()).map(|row| table.row(row).map(cell).collect::<Vec<_>>().join(" ")));
    Ok(lines.join(" / "))
}

#[track_caller]
fn check(file: impl AsRef<[u8]>, expected: &str) {
    check_with(file, Options::default(), expected);
}

#[track_caller]
fn check_with(file: impl AsRef<[u8]>, options: Options, expected: &str) {
    let file = file.as_ref();
    assert_eq!(shown(file, &options).as_deref(), Ok(expected), "{}", String::from_utf8_lossy(file));
}

#[track_caller]
fn refused(file: impl AsRef<[u8]>, line: usize, word: &str) {
    let error = shown(file.as_ref(), &Options::default()).unwrap_err();
    assert!(error.line == line && format!("{} {}", error.detail, error.hint).contains(word), "{error:?}");
}

fn warnings(file: &str) -> String {
    read(file.as_bytes(), &Options::default()).unwrap().warnings.join("\n")
}

#[test]
fn every_saved_form_gives_the_same_rows() {
    const CLEAN: &str = "city,code,rain\nMálaga,029,4.5\nOslo,150,12\n";
    let expected = r#"city code rain / "Málaga" "029" 4.5 / "Oslo" "150" 12"#;
    for text in [
        CLEAN,
        CLEAN.trim_end(),
        &format!("\u{feff}{CLEAN}\n\n,,\n\x1a"),
        &CLEAN.replace('\n', "\r\n"),
        &CLEAN.replace('\n', "\r"),
        &CLEAN.replace('\n', "\n\n"),
        &CLEAN.replace('\n', ",\n"),
        &CLEAN.replace(',', ", "),
        &CLEAN.replace(',', "\t"),
        &CLEAN.replace(',', " | "),
        &CLEAN.replace(',', ";"),
        &CLEAN.replace(',', ";").replace('.', ","),
        &CLEAN.replace(',', "\t").replace('.', ","),
        &format!("sep=;\n{}", CLEAN.replace(',', ";")),
        &format!("```csv\n{CLEAN}```\n"),
        &format!("Rainfall\n{CLEAN}"),
        &format!("Rainfall,,\n,,\n{CLEAN}"),
        &format!("Rainfall, by city\n{CLEAN}"),
        &format!("Exported,2025-01-09\nRows,2\n\n{CLEAN}"),
        &format!("Place,,Weather\n{CLEAN}"),
        "\"city\", \"code\", \"rain\"\n\"Málaga\", \"029\", \"4.5\"\n\"Oslo\", \"150\", \"12\"\n",
        r#"[{"city": "Málaga", "code": "029", "rain": 4.5}, {"rain": 12, "code": "150", "city": "Oslo"},]"#,
        "{\"city\": \"M\\u00e1laga\", \"code\": \"029\", \"rain\": 4.5}\r\n\r\n{\"city\": \"Oslo\", \"code\": \"150\", \"rain\": 12}",
        "// rain\n[[\"city\", \"code\", \"rain\"], [\"Málaga\", \"029\", 45e-1], [\"Oslo\", \"150\", 12]]",
        r#"{"n": 2, "data": [{"city": "Málaga", "code": "029", "rain": 4.5}, {"city": "Oslo", "code": "150", "rain": 12}]}"#,
    ] {
        check(text, expected);
    }
    check(encoding_rs::WINDOWS_1252.encode(CLEAN).0, expected);
    check(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(), expected);
    check(CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), expected);
}

#[test]
fn a_merge_conflict_is_named() {
    refused("a,b\n<<<<<<< HEAD\n1,2\n=======\n1,3\n>>>>>>> topic\n", 2, "merge conflict");
}

#[test]
fn only_plain_numbers_are_numbers() {
    check("a,b,c,d\n19.90,-3,1.5E+3,123456789012345678901234\n", "a b c d / 19.9 -3 1500.0 123456789012345678901234");
    check("a,b,c,d,e\n+4712,12e3,1e+999,NaN,1.2.3\n", r#"a b c d e / "+4712" "12e3" "1e+999" "NaN" "1.2.3""#);
    check(r#"[{"c": 3}, {"a": 1, "b": 2, "c": 4, "d": 5}]"#, r#"a b c d / "" "" 3 "" / 1 2 4 5"#);
    check("a,b\n1,\n,2\n", r#"a b / 1 "" / "" 2"#);
    check(r#"[{"a": "1", "b": null}, {"a": "2", "c": [1, 2]}]"#, r#"a b c / "1" "" "" / "2" "" "[1,2]""#);
    check_with(
        "v\n1.10\n1.1\n",
        Options { text_columns: vec!["V".into()], ..Options::default() },
        r#"v / "1.10" / "1.1""#,
    );
}

#[test]
fn decimal_marks_are_never_guessed() {
    check("a;b\nx;1,234\n", r#"a b / "x" 1.234"#);
    check("a;b\n0.5;1.234\n", "a b / 0.5 1.234");
    refused("a;b\nx;1.234\n", 2, "--decimal");
    refused("a;b\n0,5;1\n1,5;1.234\n", 3, "--decimal");
    refused("a\tb\nx\t1,234\n", 2, "--decimal");
    refused("a;b\nx;2,5\ny;2.5\n", 3, "--decimal");
    check("a,b\nx,\"1,234.5\"\n", r#"a b / "x" "1,234.5""#);
    let comma = Options { decimal: Some(Decimal::Comma), ..Options::default() };
    check_with("a;b\n1.234;1\u{a0}234,5\n", comma, "a b / 1234 1234.5");
}

#[test]
fn quotes_hold_anything() {
    check("a,b\r\n\"x,\"\"y\"\"\r\nz\",\" s \"\r\n5\" disk,t\r\n", r#"a b / "x,\"y\"\nz" " s " / "5\" disk" "t""#);
    check("a\tb\n\"Hi\" he said\tx\n", r#"a b / "\"Hi\" he said" "x""#);
    refused("a,b\nx,y\n\"open,z\nu,v\n", 3, "not closed");
    refused("a,b\n\"two\nlines\",y\n\"p\"q\",z\n", 4, "closing quote");
    check("a,b\n \"x, y\" , \" z\"\n p , q \n", r#"a b / "x, y" " z" / "p" "q""#);
}

#[test]
fn ragged_and_unclear_files_are_refused_with_their_line() {
    refused("a,b\np,q,r\ns,t,u\nv,w,x\n", 2, "3 cells");
    refused("a,b\np,1\na,b\nq,2\n", 3, "header comes again");
    refused("Oslo,4.5\nBern,3\n", 1, "--no-header");
    refused("Exported,today\nBy,ops\n\ncity,rain\nOslo,4\n", 4, "--header-line");
    refused("Cities\n\nname\nOslo\n", 3, "--header-line");
    refused("[{\"a\": 1},\n{\"a\": 2, \"a\": 3}]", 2, "twice");
    refused("{\"a\": 1}\n{\"a\": 2}\n{\"a\": tru}\n", 3, "not valid JSON");
    refused("[{\"a\": 1},\n{\"a\": 2}", 1, "Unterminated array");
    refused("[{\"a\": 1}]\n[{\"a\": 2}]", 2, "text follows");
    refused("[[\"a\"],\n[1, 2]]", 2, "2 cells");
    refused("", 0, "empty");
    refused(b"PK\x03\x04...", 0, "xlsx");
    refused(b"a\n\xc3\xa9\n\xe9\n", 3, "UTF-8");
}

#[test]
fn options_settle_what_is_unclear() {
    let with = |header| Options { header, ..Options::default() };
    check_with("Oslo,4.5\n", with(Header::Absent), r#"column_1 column_2 / "Oslo" 4.5"#);
    check_with("Cities\n\nname\nOslo\n", with(Header::Line(3)), r#"name / "Oslo""#);
    let russian = Options { encoding: Some("windows-1251".into()), ..Options::default() };
    check_with(b"a\n\xcc\xee\xf1\xea\xe2\xe0\n", russian, r#"a / "Москва""#);
    check("city,2023,2024\nOslo,1,2\n", r#"city 2023 2024 / "Oslo" 1 2"#);
    check(",a\n0,x\n1,y\n", r#"column_1 a / 0 "x" / 1 "y""#);
    check("[id],[name]\n1,x\n", r#"[id] [name] / 1 "x""#);
}

#[test]
fn a_title_or_a_blank_row_is_passed_without_a_word() {
    const CLEAN: &str = "name,city,team\nann,Oslo,a\nbob,Rome,b\n";
    let titles = ["Staff list\n", "Staff\n\n", "Staff,,\n", "Exported by:,Bob,\nDate:,today,\n,,\n", "By,Bob,\n,,\n"];
    for text in titles.map(|title| format!("{title}{CLEAN}")).into_iter().chain([CLEAN.replacen('\n', "\n\n", 1)]) {
        check(&text, r#"name city team / "ann" "Oslo" "a" / "bob" "Rome" "b""#);
        assert_eq!(warnings(&text), "", "{text}");
    }
    for above in ["Staff list, March\n\n", "staff\n", "By:,Bob\n\n"] {
        let text = format!("{above}name,age\nann,3\nbob,4");
        check(&text, r#"name age / "ann" 3 / "bob" 4"#);
        assert_eq!(warnings(&text), "", "{text}");
    }
    check("name,born\n\nann,2001\nbob,1999", r#"name born / "ann" 2001 / "bob" 1999"#);
    check(",city,team\n\nann,Oslo,a\nbob,Rome,b", r#"column_1 city team / "ann" "Oslo" "a" / "bob" "Rome" "b""#);
}

#[test]
fn no_row_is_lost_to_the_header_in_silence() {
    refused("Report;Q3\n\nname;city\nann;Oslo\nbob;Rome", 3, "--header-line 1 or --header-line 3");
    refused("Staff list, March\nname,city,team\nann,Oslo,a", 2, "--header-line 2");
    refused("name,city,\nann,Oslo,\n\nbob,Rome,left\ncy,Bern,", 4, "--header-line 1");
    for text in ["name\nSmith, John\nDoe, Jane", "tags\na;b\nc;d", "name,\nann,x\nbob,y"] {
        refused(text, 2, "--header-line 1");
    }
    refused("ann,2001\nbob,1999\ncy,2020", 1, "--no-header");
    refused("1,2,3\n4,5,6\n7,8,9", 1, "--no-header");
    assert!(warnings("Full name\nSmith, John\nDoe, Jane").contains("--header-line 1"));
    assert!(warnings("ann,2000\nbob,1500").contains("--no-header"));
    let first = || Options { header: Header::Line(1), ..Options::default() };
    check_with("name\nSmith, John\nDoe, Jane", first(), r#"name / "Smith, John" / "Doe, Jane""#);
    check_with("tags\na;b\nc;d", first(), r#"tags / "a;b" / "c;d""#);
}

#[test]
fn stray_quotes_in_tsv_join_no_rows() {
    const FILE: &str = "a\tb\n\"The\tx\nmid\ty\n5\"\tz";
    check(FILE, r#"a b / "\"The" "x" / "mid" "y" / "5\"" "z""#);
    assert!(warnings(FILE).contains("line 2"));
    check("a\tb\n\"two\nlines\"\tz", r#"a b / "two\nlines" "z""#);
}

#[test]
fn wide_integers_keep_their_digits() {
    check(
        r#"[{"a": 123456789012345678901, "b": [123456789012345678901]}]"#,
        r#"a b / 123456789012345678901 "[123456789012345678901]""#,
    );
}

#[test]
fn equal_rows_need_a_choice() {
    const FILE: &str = "item,price\ntea,1.50\ntea,1.5\n";
    let with = |equal_rows| Options { equal_rows, ..Options::default() };
    refused(FILE, 3, "--row-numbers");
    check_with(FILE, with(EqualRows::Distinct), r#"item price / "tea" 1.5"#);
    check_with(FILE, with(EqualRows::Number), r#"row item price / 1 "tea" 1.5 / 2 "tea" 1.5"#);
}

#[test]
fn likely_slips_get_a_warning() {
    assert!(warnings("a,b\nx,1\ny,n/a\nz,3\n").contains("line 3 has \"n/a\""));
    assert!(warnings("a,b\nx,1\ny,2\nTotal,3\n").contains("line 4"));
    assert_eq!(warnings("zip\n10115\n20095\n01067\n"), "");
}

#[test]
fn guarded_text_comes_back_unchanged() {
    for text in [
        "=1+1", "'=x", "''-1", "@a", " +b", "\tc", "15", "-5", "+5", "007", "1,5", "TRUE", "'tis", "a;b", " x ",
        "q\r\n\"r",
    ] {
        let written = spreadsheet::record(&["k".into(), text.into()]);
        assert!(
            !written.split_once(',').unwrap().1.trim_start_matches(['"', ' ']).starts_with(['=', '+', '-', '@', '\t']),
            "{written}"
        );
        check(format!("a,b\n{written}"), &format!("a b / \"k\" {text:?}"));
    }
}

#[test]
fn a_comma_on_each_line_does_not_hide_the_separator() {
    const BARS: &str = "id|last, first|amount\nK1|RIVERA, M|400\nK2|OKAFOR, P|150\n";
    for text in [BARS, &format!("Payments, March\n{BARS}"), &BARS.replace('|', ";"), &BARS.replace('|', "\t")] {
        check(text, r#"id last, first amount / "K1" "RIVERA, M" 400 / "K2" "OKAFOR, P" 150"#);
        assert_eq!(warnings(text), "", "{text}");
    }
    let no_header = || Options { header: Header::Absent, ..Options::default() };
    check_with("a|1,5|x\nb|2,5|y\n", no_header(), r#"column_1 column_2 column_3 / "a" 1.5 "x" / "b" 2.5 "y""#);
    check("id,tags\n1,a|b|c\n2,d|e|f\n", r#"id tags / 1 "a|b|c" / 2 "d|e|f""#);
    assert_eq!(warnings("id,tags\n1,a|b|c\n2,d|e|f\n"), "");
    for text in ["id,x|y,z\nk,p|q,r\n", "id|x,y|z\nk|p,q|r\n", "id,x;y,z\nk,p;q,r\n", "id|x;y|z\nk|p;q|r\n"] {
        assert!(warnings(text).contains("--delimiter"), "{text}");
    }
}

#[test]
fn an_empty_column_keeps_its_place() {
    let no_header = || Options { header: Header::Absent, ..Options::default() };
    check_with("1,,3\n5,,7\n", no_header(), r#"column_1 column_2 column_3 / 1 "" 3 / 5 "" 7"#);
    check_with(",2,\n,6,\n", no_header(), r#"column_1 column_2 / "" 2 / "" 6"#);
    check("a,,c\n1,,3\n", r#"a column_2 c / 1 "" 3"#);
    check("|a|b|\n|1|2|\n", "a b / 1 2");
}

#[test]
fn a_number_that_loses_digits_gets_a_warning() {
    let of = |name: &str, cells: &str| warnings(&format!("{name}\n{}\n", cells.replace(' ', "\n")));
    for (name, cells) in [
        ("v", "3.10"),
        ("v", "3.10 3.11 3.12"),
        ("v", "1.2 2.10"),
        ("osVersion", "22.04 23.10"),
        ("price", "1.5 0.12345678901234567890"),
        ("v", "9007199254740993.0"),
        ("v", "1.0e-999"),
    ] {
        assert!(of(name, cells).contains(&format!("--text '{name}'")), "{cells}");
    }
    assert!(warnings(r#"[{"v": 1.10}]"#).contains("\"1.10\" on line 1 is stored as the number 1.1"));
    for (name, cells) in [
        ("v", "2.0 0.0 1.5 100"),
        ("v", "19.90 4.25"),
        ("unit_price", "19.90"),
        ("v", "40.71280 3.5"),
        ("v", "0.13 0.00 0.50"),
        ("v", "0.30000000000000004 123456789012345678901234567890"),
    ] {
        assert_eq!(of(name, cells), "", "{cells}");
    }
    check(r#"{"a": [1.10, 0.12345678901234567890]}"#, r#"a / "[1.10,0.12345678901234567890]""#);
}

#[test]
fn rows_may_omit_their_last_cells() {
    const FILE: &str = "name,born,died\nrex,1996,1997\nsid,1993\n";
    let json = "[[\"name\", \"born\", \"died\"],\n[\"rex\", 1996, 1997],\n[\"sid\", 1993]]";
    for text in [FILE, &FILE.replace(',', "\t"), json] {
        check(text, r#"name born died / "rex" 1996 1997 / "sid" 1993 """#);
        assert!(warnings(text).contains("line 3"), "{text}");
    }
    check("name\tnote\nann\nbob\ncy\ndi\tx\n", r#"name note / "ann" "" / "bob" "" / "cy" "" / "di" "x""#);
    assert_eq!(read_grid(FILE.as_bytes(), &Options::default()).unwrap_err().line, 3);
}

#[test]
fn a_backslash_may_escape_a_quote() {
    for separator in [",", "\t"] {
        let text =
            [r#"a,b"#, r#""C:\dir\",x"#, r#""The \"Old\" Mill",y"#, r#""5\"","""#].join("\n").replace(',', separator);
        check(&text, r#"a b / "C:\\dir\\" "x" / "The \"Old\" Mill" "y" / "5\"" """#);
        assert!(warnings(&text).contains("line 3 on, a backslash"));
    }
    refused("a,b\nx\\,y,z\n", 2, "backslash");
}

#[test]
fn a_table_may_have_no_rows() {
    for text in ["a,b\n", r#"[["a", "b"]]"#] {
        check(text, "a b");
    }
    for text in ["[]", "[\n]\n", r#"{"data": []}"#] {
        let table = read_columns(text.as_bytes(), &Options::default(), &["a".into(), "b".into()]).unwrap();
        assert_eq!((table.columns.len(), table.row_count()), (2, 0), "{text}");
    }
    assert!(warnings(r#"{"count": 0, "data": []}"#).contains("one row"));
}

#[test]
fn columns_are_picked_by_name() {
    let pick = |names: [&str; 2]| read_columns(b"a;b;c\n1;1.234;x\n", &Options::default(), &names.map(String::from));
    assert_eq!(Vec::from_iter(pick(["C", "a"]).unwrap().row(0)), [Value::Text("x".into()), Value::Integer(1)]);
    assert!(pick(["a", "d"]).unwrap_err().detail.contains("--columns names d"));
}

#[test]
fn an_older_encoding_is_guessed_and_named() {
    use encoding_rs::{WINDOWS_1250, WINDOWS_1251};
    for (encoding, cities) in
        [(WINDOWS_1250, ["Łódź", "Gdańsk", "Wrocław"]), (WINDOWS_1251, ["Москва", "Омск", "Тверь"])]
    {
        let text = format!("city\n{}\n", cities.join("\n"));
        let bytes = encoding.encode(&text).0;
        check(&bytes, &format!("city / \"{}\"", cities.join("\" / \"")));
        assert!(read(&bytes, &Options::default()).unwrap().notes[0].to_lowercase().contains(encoding.name()));
    }
}
