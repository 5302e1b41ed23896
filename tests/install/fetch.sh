#!/usr/bin/env bash
# Builds a project that fetches moegrad with git, and leaves out all that is optional.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

mkdir moegrad && cp -R "$root"/{CMakeLists.txt,*.cmake,tensor,autograd,nn,moe} moegrad
git -C moegrad init -qb main && git -C moegrad add .
git -C moegrad -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm "The library"

build_and_run -DMOEGRAD_URL="file://$work/moegrad" -DMOEGRAD_{ONEDNN,CUDA,MPI}=OFF
