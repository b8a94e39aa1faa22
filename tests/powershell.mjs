// The uninstall script for Windows, on PowerShell for Linux. `scripts/check-packaging` installs that, and runs this file.

import { resolve } from 'node:path';
import { testUninstallScript } from './kit/uninstall-script.mjs';

const PWSH = resolve(import.meta.dirname, '../target/powershell/bin/pwsh');
const COMMAND = [PWSH, '-NoProfile', '-NonInteractive', '-File'];

// The login items that cam writes here are Linux's, which this script does not know.
testUninstallScript('uninstall.ps1', COMMAND, /^\.codex\/cam-standby/);
