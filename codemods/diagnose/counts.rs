//! `count` over a list, which ties each instance to a position rather than to its item.

use super::Examiner;
use crate::edit::inputs::name_in;
use crate::edit::{Code, Finding, Pick, command};
use crate::model::Declaration;

impl<'a> Examiner<'_, 'a> {
    pub fn count_over_list(&self, block: &Declaration<'a>) -> Option<Finding> {
        let (text, count) = (block.file.text(), block.value("count").filter(|_| block.address.kind.has_state())?);
        let [list] = count.unwrapped(text).as_call("length")? else { return None };
        // A list of another block's instances has no items to key by until that block has keys.
        name_in("var", list, text).or(name_in("local", list, text))?;
        let list = &text[list.unwrapped(text).span];
        let reads_item = Pick::all_in(block).iter().any(|pick| &text[pick.list] == list);
        let address = block.address.to_string();
        let message =
            format!("{address} goes by position, so removing an item of {list} changes or replaces all after it");
        let help = command(&["count-to-foreach", &self.context.environment.path, "--only", &address]);
        reads_item.then(|| Finding::at(Code::COUNT_OVER_LIST, block.file, count.span, message).help(help))
    }
}
