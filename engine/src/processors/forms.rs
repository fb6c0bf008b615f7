//! The `.form` files of a deployment. The engine shows no forms. It keeps them because a user task's
//! form must be there, and because a changed form makes its deployment a new one.

use std::collections::BTreeSet;

use twinrun_bpmn::form::{self, Form};

use super::deployment::invalid;
use crate::Key;
use crate::context::Context;
use crate::records::{FormEvent, FormRecord, Rejection, Resource};

/// Reads the forms among a deployment's files. No two may share their id.
pub(super) fn read(files: &[Resource]) -> Result<Vec<FormRecord>, Rejection> {
    let (mut ids, mut forms) = (BTreeSet::new(), Vec::new());
    for file in files.iter().filter(|file| form::is_form(&file.resource_name)) {
        let Form { id: form_id, version_tag, .. } =
            form::read(&file.resource.0).map_err(|refusal| invalid(file, refusal))?;
        if !ids.insert(form_id.clone()) {
            return Err(invalid(file, format_args!("{form_id} is deployed twice")));
        }
        forms.push(FormRecord { form_id, version_tag, file: file.clone() });
    }
    Ok(forms)
}

/// Makes a deployment's forms the newest on this partition.
pub(super) fn add(context: &mut Context, deployment_key: Key, forms: &[FormRecord]) {
    for form in forms {
        context.event(deployment_key, FormEvent::Created(Box::new(form.clone())));
    }
}
