@echo off
rem The plugin's launcher: runs cam, downloading it first if the plugin came from a marketplace without it.
setlocal
if not defined CAM_BIN_DIR set "CAM_BIN_DIR=%USERPROFILE%\.local\bin"
if not defined CAM_PROGRAM set "CAM_PROGRAM=%CAM_BIN_DIR%\cam.exe"
if not exist "%CAM_PROGRAM%" set "CAM_PROGRAM=%CAM_BIN_DIR%\cam.exe"
if not exist "%CAM_PROGRAM%" set "CAM_PROGRAM=%USERPROFILE%\.cargo\bin\cam.exe"
if exist "%CAM_PROGRAM%" goto run
set "CAM_PROGRAM=%CAM_BIN_DIR%\cam.exe"
if exist "%~dp0install.ps1" powershell -NoProfile -ExecutionPolicy Bypass -File "%~dp0install.ps1" -NoConnect <nul 1>&2
if exist "%CAM_PROGRAM%" goto run

echo The cam program is not on this machine. Install it and run `cam install`. 1>&2
if not "%~3"=="codex" exit /b 127
if not defined CAM_DATA_DIR set "CAM_DATA_DIR=%USERPROFILE%\.cam"
rem cam keeps this file for as long as anything is hidden.
if exist "%CAM_DATA_DIR%\hidden.bin" goto hidden
rem Codex would be left with a dead port, and with a required server that never starts.
powershell -NoProfile -ExecutionPolicy Bypass -File "%~dp0uninstall.ps1" -Codex <nul 1>&2
exit /b 127

:hidden
rem Codex shows only the error that answers its first request, whose id is 0.
set /p "request="
set "script=%~dp0uninstall.ps1"
echo {"jsonrpc":"2.0","id":0,"error":{"code":-32603,"message":"The cam program is not on this machine. Install it and run `cam install`. You have hidden images, which Codex would send again without cam. To go on all the same, run in PowerShell: powershell -ExecutionPolicy Bypass -File '%script:\=/%' -Codex"}}
exit /b 127

:run
rem Windows cannot delete a plugin's folder while a process works in it.
cd /d "%USERPROFILE%"
"%CAM_PROGRAM%" %* & exit /b
