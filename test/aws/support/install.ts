// Installs what the emulator's tests would otherwise install on first use, so that CI can do it in the background.
import { hasMicromamba, pyftpdlib, pythonWithReaders, python, trinoHome } from './tools.ts';

python();
pyftpdlib();
if (hasMicromamba) for (const install of [trinoHome, pythonWithReaders]) install();
