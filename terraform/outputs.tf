# Not terraform_data's own output: that is unknown at each rerun, and a plan would replace what reads it.
output "pass" {
  description = "The input `pass`. Whatever reads it comes after the wait."
  value       = var.pass
  depends_on  = [terraform_data.wait]
}
