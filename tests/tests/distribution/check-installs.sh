#!/usr/bin/env bash
# Installs the committed linter in every supported way, and runs each outside the checkout.
# Each crate is built alone here, without the features that the rest of the workspace turns on.
# Needs git, cargo, python3, maturin and pre-commit.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
checkout=$(git -C "$here" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target}
export MATURIN_PEP517_ARGS="--profile dev" PRE_COMMIT_HOME=$scratch/pre-commit

git clone --quiet "$checkout" "$scratch/source"
git init --quiet "$scratch/app"
cd "$scratch/app"
cp "$here/budget.yaml" .
sed 's/replicas: 3/replicas: 2/' "$here/deployment.yaml" >deployment.yaml
git add .

finds_the_fault() {
  local status=0
  "$@" >"$scratch/output" 2>&1 || status=$?
  if [[ $status != 1 ]] || ! grep --quiet pdb-blocks-eviction "$scratch/output"; then
    cat "$scratch/output"
    echo "FAILED with status $status: $*"
    exit 1
  fi
  echo "ok: $*"
}

cargo install --quiet --locked --debug --git "file://$scratch/source" --root "$scratch/cargo" seaworthy
finds_the_fault "$scratch/cargo/bin/seaworthy" lint
ln -s seaworthy "$scratch/cargo/bin/kubectl-seaworthy"
finds_the_fault "$scratch/cargo/bin/kubectl-seaworthy" lint

(cd "$scratch/source" && maturin build --quiet --out "$scratch/wheels")
python3 -m venv "$scratch/python"
"$scratch/python/bin/pip" install --quiet --no-index "$scratch"/wheels/*.whl
finds_the_fault "$scratch/python/bin/seaworthy" lint

finds_the_fault pre-commit try-repo "file://$scratch/source" seaworthy --files deployment.yaml

# The two crates of the tests are never published.
(cd "$scratch/source" &&
  cargo package --quiet --locked --no-verify --workspace --exclude seaworthy-tests --exclude seaworthy-builders)

# Cargo's own verification unpacks a sibling crate once for each version number, and would build a later commit
# against that old copy. So the archives are unpacked here, and checked against each other.
mkdir "$scratch/packages"
cd "$scratch/packages"
version=$(cargo pkgid --manifest-path "$scratch/source/lint/Cargo.toml" | sed 's/.*[@#]//')
for crate in seaworthy-document seaworthy-policies seaworthy seaworthy-webhook; do
  mkdir "$crate"
  tar --extract --touch --strip-components 1 --directory "$crate" --file "$CARGO_TARGET_DIR/package/$crate-$version.crate"
done
cp "$scratch/source/Cargo.lock" .
cat >Cargo.toml <<'TOML'
[workspace]
resolver = "3"
members = ["seaworthy*"]

[patch.crates-io]
seaworthy-document.path = "seaworthy-document"
seaworthy-policies.path = "seaworthy-policies"

[profile.dev]
debug = false
TOML
for crate in seaworthy*; do
  cargo check --quiet --package "$crate"
done
echo "ok: cargo package --workspace"
