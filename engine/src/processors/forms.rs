//! The `.form` files of a deployment. The engine shows no forms. It keeps them only because a
//! changed form makes its deployment a new one.

use std::collections::BTreeSet;

use twinrun_bpmn::form;

use super::deployment::invalid;
use crate::records::{FormRecord, Rejection, Resource};

/// Reads the forms among a deployment's files. No two may share their id.
pub(super) fn read(files: &[Resource]) -> Result<Vec<FormRecord>, Rejection> {
    let (mut ids, mut forms) = (BTreeSet::new(), Vec::new());
    for file in files.iter().filter(|file| form::is_form(&file.resource_name)) {
        let form_id = form::read(&file.resource.0).map_err(|refusal| invalid(file, refusal))?.id;
        if !ids.insert(form_id.clone()) {
            return Err(invalid(file, format_args!("{form_id} is deployed twice")));
        }
        forms.push(FormRecord { form_id, file: file.clone() });
    }
    Ok(forms)
}
