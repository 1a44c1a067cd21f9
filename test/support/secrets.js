// Giving a producer tokens, and finding the secrets that it lets out.
const { inspect } = require('node:util');
const k = require('rdkafka-shim');

/** All the text that a producer has given out, or shows when it is inspected. */
function disclosures({ rk, conf, messages, errors, logs, stats }) {
  const objects = [rk, k.rd_kafka_topic_new(rk, messages[0].topic, null), conf];
  const deeply = { depth: 12, showHidden: true, maxStringLength: null, maxArrayLength: null };
  return [
    inspect([objects, errors, logs, stats], deeply),
    inspect(objects, { ...deeply, customInspect: false }),
  ].join('\n');
}

/** A `configure` that sets a refresh callback, which calls `setToken(rk)`. */
function refreshingWith(setToken) {
  return (conf) => k.rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, setToken);
}

/** An unsigned JSON web token. */
function unsignedToken(claims) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');
  return `${encode({ alg: 'none' })}.${encode(claims)}.`;
}

module.exports = { disclosures, refreshingWith, unsignedToken };
