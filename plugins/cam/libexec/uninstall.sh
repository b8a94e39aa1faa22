#!/bin/sh
# Disconnects every agent and removes cam. It needs neither the plugin's files nor, for Codex and Claude Code, cam itself.
#   uninstall.sh [--purge]   also deletes the stored images and the settings
#   uninstall.sh --codex     only gives Codex its direct connection back
set -eu

# Writes through the file rather than replacing it, so that a link and the permissions stay.
# A byte-order mark stays too, and a last line with no ending gets none.
# shellcheck disable=SC2016 # The program is awk's.
filter() {
  [ -f "$1" ] && grep -q "$2" "$1" || return 0
  keep_mark='NR == 1 && index($0, "\357\273\277") == 1 { printf "%s", substr($0, 1, 3); $0 = substr($0, 4) }'
  kept=$(LC_ALL=C awk "$keep_mark
    $3" "$1" && echo .)
  kept=${kept%.}
  if [ -n "$(tail -c 1 "$1")" ]; then
    newline='
'
    kept=${kept%"$newline"}
    kept=${kept%"$(printf '\r')"}
  fi
  printf %s "$kept" >"$1"
}

# Prints 1 if Codex's settings lack a pattern, and 0 if they have it.
lacks() {
  if grep -qsE "$1" "$codex/config.toml"; then echo 0; else echo 1; fi
}

# With the argument 1, Codex is left with no plugin, not even one that the user added.
# shellcheck disable=SC2016 # The programs are awk's.
disconnect_codex() {
  # A route outside our markers is the user's own, unless another tool has dropped every comment.
  # So is a marketplace that does not lead to our folder.
  our_folder='[/\\]cam-marketplace["'"']"
  facts="BEGIN {
    unmarked = $(lacks '# >>> cam'); foreign = $(lacks "$our_folder")
    drops_plugin = $1 || !foreign || !$(lacks '# >>> cam plugin')
    keeps_aside = $1 && !$(lacks '# cam set aside: .*cam@cam')
  }"
  filter "$codex/config.toml" 'cam route\|cam@cam\|cam-guard' "$facts"'
    !keeps_aside && sub(/^[ \t]*# cam set aside: /, "") { print; next }
    sub(/^[ \t]*# cam route was: /, "") { was = $0; sub(/\r$/, "", was); next }
    /# (>>>|<<<) cam (route|plugin)/ { marked = />>> cam route/; next }
    /^[ \t]*\[/ { ours = (drops_plugin && /^[ \t]*\[plugins\."cam@cam"[].]/) || (!foreign && /^[ \t]*\[marketplaces\.cam[].]/) }
    /^[ \t]*\[mcp_servers\.cam-guard[].]/ { ours = 1 }
    { sub(/cam-guard = [{] command = .*"CAM_LANG"[]], required = true [}],?/, "") }
    ours && !/^[ \t]*(#|\r?$)/ { next }
    (marked || unmarked) && match($0, /"http:\/\/127\.0\.0\.1:[0-9]+\/r\/[0-9a-f]+\/[^"]*"/) {
      marked = 0
      if (was == "" && /\/r\/[0-9a-f]+\/codex\//) next
      if (was == "") { was = substr($0, RSTART, RLENGTH); sub(/http:[^r]*r\/[0-9a-f]+\//, "", was); sub(/\//, "://", was) }
      $0 = substr($0, 1, RSTART - 1) was substr($0, RSTART + RLENGTH)
    }
    { was = ""; print }'
  made_file=$(grep -s ' # added by cam, with this file' "$codex/.env") || true
  filter "$codex/.env" ' # added by cam' '!/ # added by cam/'
  [ -z "$made_file" ] || [ -s "$codex/.env" ] || [ -L "$codex/.env" ] || rm "$codex/.env"
  item=$(cat "$codex/cam-standby/login-item" 2>/dev/null) || item=none
  for dir in .config/systemd/user/default.target.d .config/systemd/user .config/autostart Library/LaunchAgents; do
    case $item in cam-standby-*) rm -f "$HOME/$dir/$item".* ;; esac
  done
  rm -rf "$codex/cam-standby"
}

main() {
  codex=${CODEX_HOME:-$HOME/.codex}
  case ${1:-} in
    --codex) disconnect_codex 1 && return ;;
    '' | --purge) ;;
    *) echo 'Usage: uninstall.sh [--purge]' >&2 && exit 2 ;;
  esac

  installed=${CAM_BIN_DIR:-$HOME/.local/bin}/cam
  for program in "$installed" "$HOME/.cargo/bin/cam" "$(command -v cam || true)"; do
    case $("$program" --version 2>/dev/null || true) in "cam "[0-9]*)
      # Standard input may be this script, so cam cannot ask.
      "$program" uninstall ${1:+--purge --yes}
      if [ "$program" = "$installed" ]; then rm "$installed"; else echo "Remove $program the way you installed it."; fi
      return ;;
    esac
  done

  disconnect_codex 0
  # Without our marketplace, the plugin in the cache is one that the user added.
  [ ! -d "$codex/cam-marketplace" ] || rm -rf "$codex/plugins/cache/cam"
  if [ -d "$codex/plugins.cam-backup" ]; then
    rm -rf "$codex/plugins/cache/cam/cam"
    mkdir -p "$codex/plugins/cache/cam"
    mv "$codex/plugins.cam-backup" "$codex/plugins/cache/cam/cam"
  fi
  rm -rf "$codex/cam-marketplace" "$codex/config.toml.cam-backup"
  claude=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/skills/cam
  if [ -f "$claude/claude/program.js" ]; then
    # The user may keep files of their own in the folder.
    for name in .claude-plugin/plugin.json claude/command.js claude/hooks.json claude/panel.js claude/program.js claude/register.js; do
      rm -f "$claude/$name"
    done
    rmdir "$claude/.claude-plugin" "$claude/claude" "$claude" 2>/dev/null || true
  fi
  echo 'cam itself was already gone. Codex and Claude Code connect directly again.'
  [ "${1:-}" != --purge ] || echo "Delete ${CAM_DATA_DIR:-$HOME/.cam} to remove the stored images."
}

main "$@"
