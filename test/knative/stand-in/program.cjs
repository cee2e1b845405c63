#!/usr/local/bin/node
// Servers answer until SIGTERM. Expand and contract run until the test asks for /finish. Other
// migrations just succeed, and so does the schema guard before each, which is a Python script.
const held = process.argv.includes('--expand') || process.argv.includes('--contract');
if (/(neutron-db-manage|python3)$/.test(process.argv[1]) && !held) {
  process.exit(0);
}

process.on('SIGTERM', () => process.exit(held ? 1 : 0));
require('node:http')
  .createServer((request, response) =>
    response.end('{}', () => request.url === '/finish' && process.exit(0)),
  )
  .listen(9696);
