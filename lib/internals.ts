// What the tests reach behind the public API. It is no entry of package.json's `exports`. It is part
// of the bundle, so that the tests run the code that ships and see the state that the API sees.
import './index';

export {
  checkBytes,
  checkInt32,
  checkInt64,
  checkTruth,
  copyBytes,
  writeText,
} from './base/calls/arguments';
export { newError } from './base/errors/error';
export { setLastError } from './base/errors/last-error';
export { addon } from './binding/addon';
export { ReportBatch } from './binding/report-batch';
export { parseOptions } from './cli/options';
export { Splitter } from './cli/splitter';
export { parseSpoolOptions } from './cli/spool/options';
export { clientOf } from './client/client';
export { GLOBAL_SCOPE } from './conf/properties/scope';
export { resolveConf, resolveTopicConf } from './conf/resolve/resolve';
export { confs } from './conf/state/conf-handles';
export { checkArray } from './facades/common/checks';
export { LastGood } from './security/last-good';
export { fetchToken } from './security/oidc';
