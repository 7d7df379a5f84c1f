//! The crc32fast crate, which has only CRC-32.

fn main() {
    for row in peer::rows() {
        row.read(&peer::input(&row.name), |all| crc32fast::hash(all).into());
    }
}
