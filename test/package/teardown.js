const fs = require('node:fs');
const { scratch } = require('./outside');

module.exports = () => fs.rmSync(scratch(), { recursive: true });
