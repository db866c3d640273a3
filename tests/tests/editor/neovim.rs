//! Neovim, set up as the manual says, with no screen.

use std::fs;
use std::path::Path;

use seaworthy_builders::yaml::{blocking, budget};
use seaworthy_tests::programs::{linter, tool};
use seaworthy_tests::workspace_dir;

use crate::folder_of;

/// It spoils the budget, waits for the finding, takes the first code action, and saves.
const STEPS: &str = r#"
local function wait_for(what, holds)
  assert(vim.wait(60000, holds, 20), "timed out waiting for " .. what)
end
local function blocks()
  return vim.tbl_filter(function(it) return it.code == "pdb-blocks-eviction" end, vim.diagnostic.get(0))[1]
end
local succeeded, message = pcall(function()
  vim.cmd.edit("pdb.yaml")
  wait_for("the server", function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
  vim.cmd("%s/maxUnavailable: 5/maxUnavailable: 0/")
  wait_for("the finding", blocks)
  vim.fn.writefile({ vim.fn.getline(blocks().lnum + 1) }, "marked")
  vim.api.nvim_win_set_cursor(0, { blocks().lnum + 1, blocks().col })
  vim.ui.select = function(actions, _, choose) choose(actions[1]) end
  vim.lsp.buf.code_action()
  wait_for("the fix", function() return not blocks() end)
  vim.cmd.write()
end)
io.stderr:write(tostring(message))
vim.cmd(succeeded and "qall" or "cquit")
"#;

#[test]
#[ignore = "needs nvim"]
fn an_edit_shows_its_finding_and_the_fix_applies() {
    let manual = fs::read_to_string(workspace_dir().join("docs/editor.md")).unwrap();
    let set_up = manual.split_once("```lua\n").unwrap().1.split("```").next().unwrap();
    let folder = folder_of(&[
        ("pdb.yaml", &budget("web", "maxUnavailable: 5")),
        ("seaworthy.yaml", "version: 1"),
        ("init.lua", set_up),
        ("steps.lua", STEPS),
    ]);
    let program = linter().get_program().to_owned();
    let path = std::env::var("PATH").unwrap();
    let mut editor = tool("nvim");
    editor.args(["--headless", "-i", "NONE", "-n", "-u", "init.lua", "-S", "steps.lua"]);
    editor.env("PATH", format!("{}:{path}", Path::new(&program).parent().unwrap().display()));
    editor.env("XDG_STATE_HOME", folder.path()).current_dir(folder.path());
    let output = editor.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("marked").trim(), "maxUnavailable: 0");
    assert_eq!(read("pdb.yaml"), blocking("web").replace("maxUnavailable: 0", "maxUnavailable: 1"));
}
