# How far does a car need to stop from 20 mph? A bootstrap interval, from R's own data on cars of the 1920s.
#
#     gridhelmctl r -n 8 bootstrap.R 100000      on a grid
#     Rscript bootstrap.R 100000                 on this computer
library(gridhelm)

n_samples <- as.integer(c(commandArgs(trailingOnly = TRUE), 10000)[1])

predict_once <- function(i, data) {
    drawn <- data[sample(nrow(data), replace = TRUE), ]
    predict(lm(dist ~ speed + I(speed^2), drawn), data.frame(speed = 20))
}

cl <- grid_cluster()
print(cl)
feet <- grid_sapply(cl, seq_len(n_samples), predict_once, data = cars, .seed = 2027, .progress = interactive())
grid_stop(cl)

interval <- quantile(feet, c(0.025, 0.975))
cat(sprintf("95%% interval: %.2f to %.2f feet\n", interval[1], interval[2]))
