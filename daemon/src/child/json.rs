//! JSON to Prolog terms and back: objects are dicts, and text is a string.

use std::ffi::c_int;
use std::io::Write;

use serde_json::Value;

use super::fli::*;

/// What the daemon's JSON reader takes.
const MAX_DEPTH: u32 = 120;

/// False if the stacks are full.
pub unsafe fn put(term: term_t, value: &Value) -> bool {
    unsafe {
        match value {
            Value::Null => put_text(term, PL_ATOM, "null"),
            Value::Bool(flag) => PL_put_bool(term, (*flag).into()).succeeded(),
            Value::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(integer), _) => PL_put_int64(term, integer).succeeded(),
                (_, Some(large)) => PL_put_uint64(term, large).succeeded(),
                _ => PL_put_float(term, number.as_f64().unwrap_or_default()).succeeded(),
            },
            Value::String(text) => put_text(term, PL_STRING, text),
            Value::Array(items) => {
                PL_put_nil(term);
                let head = PL_new_term_ref();
                let done = items.iter().rev().all(|item| put(head, item) && PL_cons_list(term, head, term).succeeded());
                PL_reset_term_refs(head);
                done
            }
            Value::Object(fields) => {
                let values = PL_new_term_refs(fields.len() + 1);
                let keys: Vec<atom_t> = fields
                    .keys()
                    .map(|key| PL_new_atom_mbchars(REP_UTF8 as c_int, key.len(), key.as_ptr().cast()))
                    .collect();
                let done = fields.values().enumerate().all(|(index, field)| put(values + index, field))
                    && PL_put_dict(term, 0, keys.len(), keys.as_ptr(), values).succeeded();
                keys.into_iter().for_each(|key| PL_unregister_atom(key));
                PL_reset_term_refs(values);
                done
            }
        }
    }
}

pub unsafe fn write(term: term_t, out: &mut Vec<u8>) -> Result<(), String> {
    unsafe { write_nested(term, out, 0) }
}

unsafe fn write_nested(term: term_t, out: &mut Vec<u8>, depth: u32) -> Result<(), String> {
    if depth > MAX_DEPTH {
        return Err("the reply nests too deep".into());
    }
    unsafe {
        let written = match PL_term_type(term) as u32 {
            PL_ATOM => with_text(term, CVT_ATOM, |text| match text {
                b"true" | b"false" | b"null" => out.extend_from_slice(text),
                _ => write_text(text, out),
            }),
            PL_STRING => with_text(term, CVT_STRING, |text| write_text(text, out)),
            PL_INTEGER => with_text(term, CVT_INTEGER, |digits| out.extend_from_slice(digits)),
            PL_FLOAT => {
                let mut value = 0.0;
                PL_get_float(term, &mut value);
                serde_json::to_writer(out, &value).ok()
            }
            PL_NIL | PL_LIST_PAIR => return write_list(term, out, depth),
            PL_DICT => return write_dict(term, out, depth),
            _ => None,
        };
        written.ok_or_else(|| {
            let shown = with_text(term, CVT_WRITEQ, |text| crate::error::excerpt(&String::from_utf8_lossy(text)));
            format!("the reply holds {}, which is not JSON", shown.unwrap_or_default())
        })
    }
}

unsafe fn write_list(list: term_t, out: &mut Vec<u8>, depth: u32) -> Result<(), String> {
    unsafe {
        let (rest, head) = (PL_copy_term_ref(list), PL_new_term_ref());
        out.push(b'[');
        let start = out.len();
        while PL_get_list(rest, head, rest).succeeded() {
            if out.len() > start {
                out.push(b',');
            }
            write_nested(head, out, depth + 1)?;
        }
        out.push(b']');
        PL_reset_term_refs(rest);
    }
    Ok(())
}

unsafe fn write_dict(dict: term_t, out: &mut Vec<u8>, depth: u32) -> Result<(), String> {
    unsafe {
        let part = PL_new_term_ref();
        out.push(b'{');
        for (index, (key, value)) in dict_pairs(dict).enumerate() {
            if index > 0 {
                out.push(b',');
            }
            PL_get_arg_sz(key, dict, part);
            with_text(part, CVT_ATOM | CVT_INTEGER, |text| write_text(text, out));
            out.push(b':');
            PL_get_arg_sz(value, dict, part);
            write_nested(part, out, depth + 1)?;
        }
        out.push(b'}');
        PL_reset_term_refs(part);
    }
    Ok(())
}

/// The argument numbers of each key and its value. A dict is a compound of its tag, then of each
/// value before its key.
pub unsafe fn dict_pairs(dict: term_t) -> impl Iterator<Item = (usize, usize)> {
    let (mut name, mut arity) = (0, 0);
    unsafe { PL_get_compound_name_arity_sz(dict, &mut name, &mut arity) };
    (1..=arity / 2).map(|pair| (2 * pair + 1, 2 * pair))
}

/// A Prolog text may hold a lone surrogate, which UTF-8 cannot.
fn write_text(text: &[u8], out: &mut impl Write) {
    let _ = serde_json::to_writer(out, &String::from_utf8_lossy(text));
}
