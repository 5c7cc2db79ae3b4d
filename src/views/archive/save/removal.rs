//! Plans to remove resources, and the last images of banks.

use std::collections::BTreeMap;

use super::new_archive::NewArchive;
use crate::error::{Error, Result, ensure};
use crate::mohawk::{Bank, Change};
use crate::tree::edit::Plan;
use crate::tree::node::NodeRef;
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::resources::Resources;

/// Takes an image out of a bank. It fails unless that is the bank's last.
pub fn remove_image(resources: &Resources, bank: &mut Bank, address: Address) -> Result<()> {
    bank.images.pop();
    let last = Address::of_image(address.key, bank.images.len());
    ensure!(
        address == last,
        invalid,
        "scripts count a bank's images, so only its last can go, which is {}",
        resources.file_name(last)?
    );
    Ok(())
}

/// Plans to remove the nodes. A bank goes with its last image.
pub fn plan_removal(resources: &Resources, nodes: &[NodeRef]) -> Result<Plan> {
    let mut addresses = BTreeMap::new();
    for node in nodes {
        let Some(address) = ArchiveNode::from(node.id).address() else {
            let error = Error::invalid("name one resource, one bank, or a bank's last image");
            return Ok(Plan::refusing(node.clone(), error));
        };
        addresses.insert(address, node);
    }
    let mut changes = Vec::new();
    let mut banks = BTreeMap::new();
    for of_resource in Vec::from_iter(addresses.keys().copied()).chunk_by(|a, b| a.key == b.key) {
        let Address { key, image } = of_resource[0];
        changes.push(Change::remove(key));
        if image.is_some() {
            let mut bank = Bank::clone(&*resources.bank(key)?);
            for &address in of_resource.iter().rev() {
                let removed = remove_image(resources, &mut bank, address);
                if let Err(error) = removed {
                    return Ok(Plan::refusing(addresses[&address].clone(), error));
                }
            }
            if !bank.images.is_empty() {
                banks.insert(key, bank);
            }
        }
    }
    let content = NewArchive::new(resources.archive(), changes, banks)?;
    Ok(Plan { may_remove_files: true, ..Plan::writing(nodes.to_vec(), content) })
}
