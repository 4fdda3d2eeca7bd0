//! `kitchen hook retry-read`.

use crate::cli::{Context, Failure, output};
use crate::hooks::{self, retry};

pub fn run(context: &Context) -> Result<(), Failure> {
    if retry::grant(&super::payload()?, &context.home)? {
        output::json(&hooks::answer("PermissionDenied", "retry", true))?;
    }
    Ok(())
}
