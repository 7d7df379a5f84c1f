//! The crc-fast crate, which gives krabka its CRC-32C.

fn main() {
    for row in peer::rows() {
        let bytes = peer::input(&row.name);
        if row.name.starts_with("crc32c-") {
            row.read(&bytes, |all| crc_fast::crc32_iscsi(all).into());
        } else {
            row.read(&bytes, |all| crc_fast::crc32_iso_hdlc(all).into());
        }
    }
}
