# Source this from the root. It installs the tools that check server/web, which needs Node.js.
npm install --prefix server/web --silent --no-audit --no-fund --no-package-lock --ignore-scripts
