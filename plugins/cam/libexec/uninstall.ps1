# Disconnects every agent and removes cam. It needs neither the plugin's files nor, for Codex and Claude Code, cam itself.
# -Purge also deletes the stored images and the settings. -Codex only gives Codex its direct connection back.
param([switch]$Purge, [switch]$Codex)

# A block of its own, so that `irm | iex` leaves the user's session as it was.
& {
    $ErrorActionPreference = 'Stop'
    $codexHome = if ($env:CODEX_HOME) { $env:CODEX_HOME } else { Join-Path $HOME '.codex' }

    function Edit-Text($path, $edit) {
        if (-not (Test-Path -LiteralPath $path)) { return }
        $text = [IO.File]::ReadAllText($path)
        $edited = & $edit $text
        if ($edited -cne $text) { [IO.File]::WriteAllText($path, $edited) }
    }

    function Disconnect-Codex {
        $route = '"http://127\.0\.0\.1:\d+/r/[0-9a-f]+/'
        Edit-Text (Join-Path $codexHome 'config.toml') {
            $text = $args[0]
            # A route outside our markers is the user's own, unless another tool has dropped every comment.
            # So is a marketplace that does not lead to our folder.
            $marked = if ($text.Contains('# >>> cam')) { '(?<=# >>> cam route(?:(?!# <<< cam route)[\s\S])*)' } else { '' }
            $marketplace = if ($text -cmatch '[/\\]cam-marketplace["'']') { 'marketplaces\.cam|' } else { '' }
            $text -replace "(?m)^.*# >>> cam route.*\n[ \t]*# cam route was: ([^\r\n]*)\r?\n(.*?)$route[^`"]*`"", '$2$1' `
                -replace "(?m)^(?![ \t]*#).*${route}codex/$marked.*\n?" `
                -replace "$route(https?)/$marked", '"$1://' `
                -replace '(?m)^[ \t]*# ((>>>|<<<) cam (route|plugin)|cam route was: ).*\n?' `
                -replace ('(?m)^[ \t]*\[(' + $marketplace + 'plugins\."cam@cam")[\].].*\n?(^[ \t]*[^\s\[#].*\n?)*') `
                -replace '(?m)^[ \t]*# cam set aside: '
        }
        Edit-Text (Join-Path $codexHome '.env') { $args[0] -replace '(?m)^.* # added by cam.*\n?' }
        $standby = Join-Path $codexHome 'cam-standby'
        $item = Get-Content -LiteralPath "$standby/login-item" -ErrorAction SilentlyContinue
        "$env:APPDATA/Microsoft/Windows/Start Menu/Programs/Startup/$item.cmd", $standby |
            Where-Object { $item -and (Test-Path -LiteralPath $_) } | ForEach-Object { Remove-Item -Recurse -Force -LiteralPath $_ }
    }

    if ($Codex) { return Disconnect-Codex }

    $dir = if ($env:CAM_BIN_DIR) { $env:CAM_BIN_DIR } else { Join-Path $HOME '.local\bin' }
    $installed = Join-Path $dir 'cam.exe'
    $program = $installed, (Join-Path $HOME '.cargo\bin\cam.exe') | Where-Object { Test-Path -LiteralPath $_ } | Select-Object -First 1
    if ($program) {
        if ($Purge) { & $program uninstall --purge --yes } else { & $program uninstall }
        if ($LASTEXITCODE) { throw 'Not every agent could be disconnected, so cam was left in place.' }
        if ($program -eq $installed) { Get-ChildItem -LiteralPath $dir -Filter 'cam.exe*' | Remove-Item }
        else { Write-Host 'Remove the program itself with: cargo uninstall cam' }
        return
    }

    Disconnect-Codex
    $claudeHome = if ($env:CLAUDE_CONFIG_DIR) { $env:CLAUDE_CONFIG_DIR } else { Join-Path $HOME '.claude' }
    $leftovers = 'cam-marketplace', 'plugins/cache/cam', 'config.toml.cam-backup' | ForEach-Object { Join-Path $codexHome $_ }
    if (Test-Path -LiteralPath "$claudeHome/skills/cam/claude/program.js") { $leftovers += "$claudeHome/skills/cam" }
    $leftovers | Where-Object { Test-Path -LiteralPath $_ } | ForEach-Object { Remove-Item -Recurse -Force -LiteralPath $_ }
    Write-Host 'cam itself was already gone. Codex and Claude Code connect directly again.'
    if ($Purge) { Write-Host 'Delete the data folder (.cam in your home folder, or CAM_DATA_DIR) to remove the stored images.' }
}
