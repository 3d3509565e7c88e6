terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

variable "function_version" {
  description = "The published version of the function `checkout` that is to be live."
  type        = string
}

variable "concurrency" {
  description = "How many executions to keep warm."
  type        = number
}

resource "aws_lambda_alias" "live" {
  function_name    = "checkout"
  function_version = var.function_version
  name             = "live"
}

module "alias_settled" {
  source   = "../../terraform"
  targets  = [aws_lambda_alias.live.arn]
  triggers = [aws_lambda_alias.live.function_version, var.concurrency]
  pass     = aws_lambda_alias.live.name
}

resource "aws_lambda_provisioned_concurrency_config" "live" {
  function_name                     = aws_lambda_alias.live.function_name
  qualifier                         = module.alias_settled.pass
  provisioned_concurrent_executions = var.concurrency
}
