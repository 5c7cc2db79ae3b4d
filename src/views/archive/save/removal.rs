//! Plans to remove resources, and the last images of banks.

use std::collections::BTreeMap;

use super::hot_spot_tables::{resized_table, table_file};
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

/// Plans to remove the nodes. An image takes its hot spot with it, and a bank goes with its last image.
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
    let mut changed = nodes.to_vec();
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
            if bank.images.is_empty() {
                continue;
            }
            if let Some(hot_spots) = resources.hot_spots(key)? {
                for (axis, table) in hot_spots.tables.into_iter().enumerate() {
                    if addresses.contains_key(&table.into()) {
                        continue;
                    }
                    let stored = resources.stored(table.into())?.unwrap_or_default();
                    let stored = resized_table(&stored, axis, &hot_spots, None, bank.images.len())?;
                    changes.push(Change { key: table, content: Some(stored), attributes: None });
                    changed.push(table_file(resources, table)?);
                }
            }
            banks.insert(key, bank);
        }
    }
    let content = NewArchive::new(resources.archive(), changes, banks)?;
    Ok(Plan { may_remove_files: true, ..Plan::writing(changed, content) })
}
