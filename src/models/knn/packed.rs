//! Stores many numbers as their little-endian bytes, in base64 within JSON. Spelling them out one
//! by one would take a fifth of a run.

use base64::display::Base64Display;
use base64::engine::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

const _: () = assert!(cfg!(target_endian = "little"), "the bytes are stored as they lie in memory");

pub fn serialize<S: Serializer>(values: &[f64], out: S) -> Result<S::Ok, S::Error> {
    let bytes = bytemuck::cast_slice(values);
    if out.is_human_readable() {
        out.collect_str(&Base64Display::new(bytes, &STANDARD))
    } else {
        out.serialize_bytes(bytes)
    }
}

pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<f64>, D::Error> {
    let numbers = |bytes: &[u8]| bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
    if input.is_human_readable() {
        Ok(numbers(&STANDARD.decode(String::deserialize(input)?).map_err(D::Error::custom)?))
    } else {
        <&[u8]>::deserialize(input).map(numbers)
    }
}
