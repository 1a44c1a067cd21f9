module.exports = () => globalThis.sharedKafka.stop();
