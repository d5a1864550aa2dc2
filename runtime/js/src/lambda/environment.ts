// Imported first: from here on, nothing sees the variables of whoever ran Eutaxy.

export const REGION = "us-east-1";
export const ACCOUNT = "000000000000";
/** Where the SDK is told that its files are. */
export const NO_FILE = "/eutaxy/no-such-file";

const environment = {
  TZ: "UTC",
  AWS_REGION: REGION,
  AWS_DEFAULT_REGION: REGION,
  AWS_ACCESS_KEY_ID: "simulated",
  AWS_SECRET_ACCESS_KEY: "simulated",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: NO_FILE,
  AWS_SHARED_CREDENTIALS_FILE: NO_FILE,
  AWS_LAMBDA_FUNCTION_NAME: "function",
  AWS_LAMBDA_FUNCTION_VERSION: "$LATEST",
  AWS_LAMBDA_FUNCTION_MEMORY_SIZE: "1024",
  AWS_LAMBDA_INITIALIZATION_TYPE: "on-demand",
};

Object.assign(process, { env: environment });
