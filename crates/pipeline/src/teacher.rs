//! A model as a teacher.

use std::path::Path;

use kosumi_data::{Judge, Teacher};
use kosumi_models::Model;
use kosumi_net::Weights;

use crate::context::Context;
use crate::error::Error;

/// A teacher evaluates about this many positions between two looks at whether to stop.
pub(crate) const TAUGHT_AT_ONCE: u64 = 500;

/// Loads the model of this `name` as a teacher that searches with so many `visits`.
pub(crate) fn load_teacher(name: &str, visits: u32, context: &Context) -> Result<Teacher, Error> {
    let model = Model::load(name, 0)?;
    // A student's file may be published, so it is not told of the folders above its teacher.
    let file = Path::new(name).file_name().map_or(name.into(), |file| file.to_string_lossy());
    let known_as = model.trained_on().name.unwrap_or(file.into());
    let credit = format!("{known_as} {}", mark_of(&model));
    let trained_on = model.trained_on();
    Ok(Teacher::new(&credit, trained_on, Judge::new(model.network(context.device()), visits)))
}

/// Whether this `model` is among the teachers of a `student`, under any name.
pub(crate) fn has_taught(model: &Model, student: &Weights) -> bool {
    let mark = mark_of(model);
    student.provenance.teachers.iter().any(|credit| credit.ends_with(&mark))
}

/// What follows a teacher's name in its students' files.
fn mark_of(model: &Model) -> String {
    format!("({:08x})", model.checksum())
}
