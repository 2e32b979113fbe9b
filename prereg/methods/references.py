"""The works that the tests' methods cite: each as it is cited in a sentence, and in full."""

WORKS = {
    "Bates et al., 2015": (
        "Bates, D., Mächler, M., Bolker, B., & Walker, S. (2015). Fitting linear mixed-effects models using lme4."
        " Journal of Statistical Software, 67(1), 1–48."
    ),
    "Bonett & Wright, 2000": (
        "Bonett, D. G., & Wright, T. A. (2000). Sample size requirements for estimating Pearson, Kendall and Spearman"
        " correlations. Psychometrika, 65(1), 23–28."
    ),
    "Dienes, 2014": (
        "Dienes, Z. (2014). Using Bayes to get the most out of non-significant results. Frontiers in Psychology, 5,"
        " 781."
    ),
    "Gronau et al., 2021": (
        "Gronau, Q. F., Heck, D. W., Berkhout, S. W., Haaf, J. M., & Wagenmakers, E.-J. (2021). A primer on Bayesian"
        " model-averaged meta-analysis. Advances in Methods and Practices in Psychological Science, 4(3)."
    ),
    "Gronau et al., 2020": (
        "Gronau, Q. F., Ly, A., & Wagenmakers, E.-J. (2020). Informed Bayesian t-tests. The American Statistician,"
        " 74(2), 137–143."
    ),
    "Gunel & Dickey, 1974": (
        "Gunel, E., & Dickey, J. (1974). Bayes factors for independence in contingency tables. Biometrika, 61(3),"
        " 545–557."
    ),
    "Jeffreys, 1961": "Jeffreys, H. (1961). Theory of probability (3rd ed.). Oxford University Press.",
    "Kass & Vaidyanathan, 1992": (
        "Kass, R. E., & Vaidyanathan, S. K. (1992). Approximate Bayes factors and orthogonal parameters, with"
        " application to testing equality of two binomial proportions. Journal of the Royal Statistical Society:"
        " Series B, 54(1), 129–144."
    ),
    "Knapp & Hartung, 2003": (
        "Knapp, G., & Hartung, J. (2003). Improved tests for a random effects meta-regression with a single covariate."
        " Statistics in Medicine, 22(17), 2693–2710."
    ),
    "Lewandowski et al., 2009": (
        "Lewandowski, D., Kurowicka, D., & Joe, H. (2009). Generating random correlation matrices based on vines and"
        " extended onion method. Journal of Multivariate Analysis, 100(9), 1989–2001."
    ),
    "Ly et al., 2016": (
        "Ly, A., Verhagen, J., & Wagenmakers, E.-J. (2016). Harold Jeffreys's default Bayes factor hypothesis tests:"
        " Explanation, extension, and application in psychology. Journal of Mathematical Psychology, 72, 19–32."
    ),
    "Rouder et al., 2012": (
        "Rouder, J. N., Morey, R. D., Speckman, P. L., & Province, J. M. (2012). Default Bayes factors for ANOVA"
        " designs. Journal of Mathematical Psychology, 56(5), 356–374."
    ),
    "Rouder et al., 2009": (
        "Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian t tests for accepting"
        " and rejecting the null hypothesis. Psychonomic Bulletin & Review, 16(2), 225–237."
    ),
    "van Doorn et al., 2018": (
        "van Doorn, J., Ly, A., Marsman, M., & Wagenmakers, E.-J. (2018). Bayesian inference for Kendall's rank"
        " correlation coefficient. The American Statistician, 72(4), 303–308."
    ),
    "van Doorn et al., 2020": (
        "van Doorn, J., Ly, A., Marsman, M., & Wagenmakers, E.-J. (2020). Bayesian rank-based hypothesis testing for"
        " the rank sum test, the signed rank test, and Spearman's ρ. Journal of Applied Statistics, 47(16), 2984–3006."
    ),
    "Wagenmakers et al., 2016": (
        "Wagenmakers, E.-J., Morey, R. D., & Lee, M. D. (2016). Bayesian benefits for the pragmatic researcher."
        " Current Directions in Psychological Science, 25(3), 169–176."
    ),
}


def cited_in(sentence: str) -> tuple[str, ...]:
    """The full reference of each work that the sentence cites."""
    return tuple(work for citation, work in WORKS.items() if citation in sentence)
