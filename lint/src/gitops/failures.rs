//! Reports, at a deployer's line, what could not be followed.

use super::job::Follower;
use super::plan::Job;
use crate::discover::{Remarks, Target};
use crate::load::Deployer;
use crate::locate::locate_deployer;
use crate::render::RenderError;
use crate::report::{Location, NotChecked, ObjectName, Reason, Remark, Unchecked};

pub(super) struct Failures<'a> {
    follower: Follower<'a>,
    deployer: &'a Deployer,
    /// What serves only lookups is not reported.
    is_linted: bool,
    remarks: &'a mut Remarks,
}

impl<'a> Failures<'a> {
    pub(super) fn new(
        follower: Follower<'a>,
        deployer: &'a Deployer,
        is_linted: bool,
        remarks: &'a mut Remarks,
    ) -> Self {
        Self { follower, deployer, is_linted, remarks }
    }

    fn location(&self) -> Location {
        locate_deployer(self.follower.files, self.deployer)
    }

    fn name(&self) -> ObjectName {
        ObjectName(self.deployer.id.clone())
    }

    fn mark_unrendered(&mut self) {
        self.remarks.unrendered.extend(self.deployer.chain().map(|deployer| deployer.id.clone()));
    }

    pub(super) fn unchecked(&mut self, cause: NotChecked) {
        self.add_unchecked(cause, false);
    }

    fn add_unchecked(
        &mut self,
        NotChecked { reason, message }: NotChecked,
        fails_by_default: bool,
    ) {
        self.mark_unrendered();
        if self.is_linted {
            let (location, object) = (self.location(), Some(self.name()));
            self.remarks.unchecked.push(Unchecked {
                location,
                object,
                message,
                reason,
                fails_by_default,
            });
        }
    }

    /// The deployer itself is at fault.
    pub(super) fn invalid(&mut self, cause: &str) {
        self.mark_unrendered();
        if self.is_linted {
            let message = format!("{} was not followed: {cause}", self.name());
            self.remarks.errors.push(Remark { location: self.location(), message });
        }
    }

    pub(super) fn not_rendered(&mut self, job: &Job, error: RenderError) {
        self.mark_unrendered();
        // Somebody else's chart, or one that lacks its values, can fail though nothing here is broken.
        let reason = match error.reason {
            None if job.lacks_values => Some(Reason::Values),
            None if job.inputs.is_copy => Some(Reason::Tool),
            reason => reason,
        };
        // A folder with no kustomization is still read as plain files, which needs no program.
        let is_generated = matches!(&job.target, Target::Overlay(overlay) if overlay.root().is_none_or(|file| file.path.is_none()));
        let is_excused = job.lacks_values
            || job.inputs.is_copy
            || (is_generated && reason == Some(Reason::Tool));
        for remark in error.errors {
            let message = match remark.location.file() {
                Some(file) if !job.inputs.is_copy && file != &*self.name().to_string() => {
                    format!("{}: {}", remark.location, remark.message)
                }
                _ => remark.message.clone(),
            };
            match reason {
                Some(reason) => self.add_unchecked(
                    NotChecked { reason, message },
                    error.fails_by_default && !is_excused,
                ),
                None if matches!(job.target, Target::File(_)) && self.is_linted => {
                    self.remarks.errors.push(remark)
                }
                None => self.invalid(&message),
            }
        }
    }
}
