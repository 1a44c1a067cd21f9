// The benchmark's runner for KafkaJS.
import { runOn } from './kafkajs-program';

void runOn('kafkajs');
