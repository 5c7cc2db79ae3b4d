//! Finds the containers of a game that have something which another one lacks.

use std::cell::RefCell;
use std::collections::HashMap;
#[cfg(feature = "cli")]
use std::path::PathBuf;
use std::rc::Rc;

use super::container_view::ContainerView;
use super::node::NodeId;
use super::reference::Absent;
#[cfg(feature = "cli")]
use super::source::Source;
#[cfg(feature = "cli")]
use crate::error::{ParseResult, Result};

/// Identifies a search by all that its result depends on: the format, the start of the containers'
/// names, and the nodes.
pub type SearchKey = (&'static str, String, Vec<NodeId>);

pub fn search_key(user: &ContainerView, absent: &Absent) -> SearchKey {
    (user.format.info().name, absent.name_prefix.clone(), absent.nodes.clone())
}

/// The containers of a game. Each search is done once, since many containers lack the same things.
pub struct GameIndex {
    pub containers: Vec<ContainerView>,
    /// The places in that list of the containers that each search has found.
    found: RefCell<HashMap<SearchKey, Rc<[usize]>>>,
}

impl GameIndex {
    pub fn new(containers: Vec<ContainerView>) -> Self {
        Self { containers, found: RefCell::default() }
    }

    /// Opens all the containers of a source. One that is too damaged for that is passed over.
    #[cfg(feature = "cli")]
    pub fn open(source: &Source) -> Result<Self> {
        let mut containers = Vec::new();
        for container in source.containers() {
            if let Some(container) = container.ok_unless_system()? {
                containers.push(container.version()?.in_context(container.context()));
            }
        }
        Ok(Self::new(containers))
    }

    /// Returns the paths in the tree at which other containers have what `user` lacks.
    #[cfg(feature = "cli")]
    pub fn paths_of(&self, user: &ContainerView, absent: &Absent) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for other in self.holders(user, absent) {
            if other.context.path() != user.context.path() {
                paths.extend(other.find_absent(user, absent)?);
            }
        }
        Ok(paths)
    }

    /// Goes through the containers that have what `user` lacks.
    pub fn holders(
        &self,
        user: &ContainerView,
        absent: &Absent,
    ) -> impl Iterator<Item = &ContainerView> + use<'_> {
        let search = || {
            let has_it =
                |&place: &usize| self.containers[place].node_of_absent(user, absent).is_some();
            (0..self.containers.len()).filter(has_it).collect()
        };
        let places =
            self.found.borrow_mut().entry(search_key(user, absent)).or_insert_with(search).clone();
        (0..places.len()).map(move |index| &self.containers[places[index]])
    }
}
