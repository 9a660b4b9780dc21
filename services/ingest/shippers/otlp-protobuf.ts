import { createRequire } from 'node:module';
import type * as Protobuf from 'protobufjs';

/** The fields of OTLP's logs that volstate reads, under the names that OTLP JSON gives them. */
const LOGS_PROTO = `
  syntax = "proto2";
  message LogsData { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { optional Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeLogs { repeated LogRecord logRecords = 2; }
  message LogRecord {
    optional fixed64 timeUnixNano = 1;
    optional AnyValue body = 5;
    repeated KeyValue attributes = 6;
    optional fixed64 observedTimeUnixNano = 11;
  }
  message KeyValue { optional string key = 1; optional AnyValue value = 2; }
  message AnyValue {
    optional string stringValue = 1;
    optional bool boolValue = 2;
    optional int64 intValue = 3;
    optional double doubleValue = 4;
    optional ArrayValue arrayValue = 5;
    optional KeyValueList kvlistValue = 6;
    optional bytes bytesValue = 7;
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
`;

/** Field 1, length-delimited. It is also a line feed, so text can begin with it too. */
const RESOURCE_LOGS_TAG = 0x0a;

let logsData: Protobuf.Type | undefined;

/** Loaded on first use, since only Kafka carries protobuf and `check` should start fast. */
function loadLogsData(): Protobuf.Type {
  const protobuf: typeof Protobuf = createRequire(import.meta.url)('protobufjs');
  return protobuf.parse(LOGS_PROTO).root.lookupType('LogsData');
}

/** OTLP protobuf as OTLP JSON; nothing when the bytes are something else. */
export function decodeOtlpLogs(bytes: Uint8Array): object | undefined {
  if (bytes[0] !== RESOURCE_LOGS_TAG) return undefined;
  logsData ??= loadLogsData();
  try {
    return logsData.toObject(logsData.decode(bytes), { longs: String, bytes: String, json: true });
  } catch {
    return undefined;
  }
}
