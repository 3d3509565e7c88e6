variable "package" {
  description = "The function's zip file."
  type        = string
}

variable "role_arn" {
  description = "The function's execution role."
  type        = string
}

variable "concurrency" {
  description = "How many executions to keep warm."
  type        = number
}
