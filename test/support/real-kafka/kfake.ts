// Builds kfake/, the program around franz-go's broker.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { isOnPath } from '../../../scripts/build/commands';
import { ROOT } from '../../../scripts/build/manifest';
import { cachePath } from '../../../scripts/cache';

/** The command that serves on a loopback port. Go's own cache makes a repeated build quick. */
export function kfakeCommand(port: number): string[] {
  if (!isOnPath('go')) throw new Error('kfake is built with Go, and go is not on the PATH');
  const [folder, program] = [path.join(ROOT, 'test/support/real-kafka/kfake'), cachePath('kfake')];
  execFileSync('go', ['build', '-C', folder, '-buildvcs=false', '-o', program], {
    stdio: 'inherit',
  });
  return [program, String(port)];
}
