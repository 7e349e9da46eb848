//! `review`, `findings` and `verify`, and agents that write, in real repositories.

mod harnesses;
mod review;
mod writing;

use crate::agents::home::Home;

/// A repository with `main`, on the branch `feature`, one commit ahead.
pub async fn repository(home: &Home) {
    home.write(".gitconfig", "[user]\nname = Developer\nemail = developer@example.com\n");
    home.write("project/count.py", "rows = read()\nshare = female / known\n");
    home.write("project/.gitignore", "*.secret\n");
    home.ok("git init -q -b main && git add -A && git commit -qm First && git checkout -qb feature").await;
    commit(home, "count.py", "rows = read()\nshare = female / len(rows)\n").await;
}

/// Gives its id.
pub async fn commit(home: &Home, path: &str, text: &str) -> String {
    home.write(&format!("project/{path}"), text);
    home.ok("git add -A && git commit -qm More && git rev-parse HEAD").await.trim().into()
}

/// The user's index, files, branch and references.
pub async fn users_state(home: &Home) -> String {
    home.ok("git hash-object .git/index; git --no-optional-locks status --short --branch --ignored; git diff-files -p; git for-each-ref refs/heads/main refs/heads/feature refs/stash").await
}
