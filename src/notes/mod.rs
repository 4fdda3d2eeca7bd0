//! Notes through Gmail.
