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
        if ($edited -ceq $text) { return }
        # A byte-order mark stays, and a last line with no ending gets none.
        $hasMark = [BitConverter]::ToString([IO.File]::ReadAllBytes($path)).StartsWith('EF-BB-BF')
        if ($text[-1] -ne "`n") { $edited = $edited -replace '\r?\n\z' }
        [IO.File]::WriteAllText($path, $edited, [Text.UTF8Encoding]::new($hasMark))
    }

    # With $dropsAnyPlugin, Codex is left with no plugin, not even one that the user added.
    function Disconnect-Codex($dropsAnyPlugin) {
        $route = '"http://127\.0\.0\.1:\d+/r/[0-9a-f]+/'
        Edit-Text (Join-Path $codexHome 'config.toml') {
            $text = $args[0]
            # A route outside our markers is the user's own, unless another tool has dropped every comment.
            # So is a marketplace that does not lead to our folder.
            $marked = if ($text.Contains('# >>> cam')) { '(?<=# >>> cam route(?:(?!# <<< cam route)[\s\S])*)' } else { '' }
            $marketplace = if ($text -cmatch '[/\\]cam-marketplace["'']') { 'marketplaces\.cam|' } else { '' }
            $dropsPlugin = $dropsAnyPlugin -or $marketplace -or $text.Contains('# >>> cam plugin')
            $plugin = if ($dropsPlugin) { 'plugins\."cam@cam"' } else { '(?!)' }
            $keepsAside = $dropsAnyPlugin -and $text -cmatch '# cam set aside: .*cam@cam'
            $aside = if ($keepsAside) { '(?!)' } else { '(?m)^[ \t]*# cam set aside: ' }
            $text -replace "(?m)^.*# >>> cam route.*\n[ \t]*# cam route was: ([^\r\n]*)\r?\n(.*?)$route[^`"]*`"", '$2$1' `
                -replace "(?m)^(?![ \t]*#).*${route}codex/$marked.*\n?" `
                -replace "$route(https?)/$marked", '"$1://' `
                -replace '(?m)^[ \t]*# ((>>>|<<<) cam (route|plugin)|cam route was: ).*\n?' `
                -replace ('(?m)^[ \t]*\[(mcp_servers\.cam-guard|' + $marketplace + $plugin + ')[\].].*\n?(^[ \t]*[^\s\[#].*\n?)*') `
                -replace 'cam-guard = \{ command = .*"CAM_LANG"\], required = true \},?' `
                -replace $aside
        }
        $dotenv = Join-Path $codexHome '.env'
        $madeFile = (Test-Path -LiteralPath $dotenv) -and [IO.File]::ReadAllText($dotenv).Contains(' # added by cam, with this file')
        Edit-Text $dotenv { $args[0] -replace '(?m)^.* # added by cam.*\n?' }
        if ($madeFile -and -not [IO.File]::ReadAllText($dotenv) -and -not (Get-Item -Force -LiteralPath $dotenv).LinkType) {
            Remove-Item -Force -LiteralPath $dotenv
        }
        $standby = Join-Path $codexHome 'cam-standby'
        $item = Get-Content -LiteralPath "$standby/login-item" -ErrorAction SilentlyContinue
        "$env:APPDATA/Microsoft/Windows/Start Menu/Programs/Startup/$item.cmd", $standby |
            Where-Object { $item -and (Test-Path -LiteralPath $_) } | ForEach-Object { Remove-Item -Recurse -Force -LiteralPath $_ }
    }

    if ($Codex) { return Disconnect-Codex $true }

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

    Disconnect-Codex $false
    $cache = Join-Path $codexHome 'plugins/cache/cam'
    $backup = Join-Path $codexHome 'plugins.cam-backup'
    $hasBackup = Test-Path -LiteralPath $backup
    # Otherwise the plugin in the cache is one that the user added.
    $isCacheOurs = $hasBackup -or (Test-Path -LiteralPath (Join-Path $codexHome 'cam-marketplace'))
    if ($isCacheOurs -and (Test-Path -LiteralPath $cache)) { Remove-Item -Recurse -Force -LiteralPath $cache }
    if ($hasBackup) {
        [void][IO.Directory]::CreateDirectory($cache)
        [IO.Directory]::Move($backup, (Join-Path $cache 'cam'))
    }
    $claudeHome = if ($env:CLAUDE_CONFIG_DIR) { $env:CLAUDE_CONFIG_DIR } else { Join-Path $HOME '.claude' }
    $leftovers = 'cam-marketplace', 'config.toml.cam-backup' | ForEach-Object { Join-Path $codexHome $_ }
    $leftovers | Where-Object { Test-Path -LiteralPath $_ } | ForEach-Object { Remove-Item -Recurse -Force -LiteralPath $_ }
    $plugin = "$claudeHome/skills/cam"
    if (Test-Path -LiteralPath "$plugin/claude/program.js") {
        # The user may keep files of their own in the folder.
        '.claude-plugin/plugin.json', 'claude/command.js', 'claude/hooks.json', 'claude/panel.js', 'claude/program.js', 'claude/register.js' |
            ForEach-Object { Remove-Item -Force -LiteralPath "$plugin/$_" -ErrorAction SilentlyContinue }
        "$plugin/.claude-plugin", "$plugin/claude", $plugin |
            Where-Object { (Test-Path -LiteralPath $_) -and -not (Get-ChildItem -Force -LiteralPath $_) } |
            ForEach-Object { Remove-Item -Force -LiteralPath $_ }
    }
    Write-Host 'cam itself was already gone. Codex and Claude Code connect directly again.'
    if ($Purge) { Write-Host 'Delete the data folder (.cam in your home folder, or CAM_DATA_DIR) to remove the stored images.' }
}
